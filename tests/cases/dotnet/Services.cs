// Report: pakrym/jab#123
// Bug: A container tracks each disposable that it makes. These come from its endless root scope.
// Holder: Scope.disposables
// Weight: ReportBuilder
namespace Services;

class ReportBuilder : IDisposable
{
    readonly byte[] page = Rounds.Bytes(4000);

    public void Dispose() => Array.Fill(page, page[0], 0, 16);
}

class Scope : IDisposable
{
    readonly List<IDisposable> disposables = new();

    public T Resolve<T>() where T : IDisposable, new()
    {
        var service = new T();
        disposables.Add(service);
        return service;
    }

    public void Dispose() => disposables.ForEach(service => service.Dispose());
}

static class App
{
    static readonly Scope root = new();

    public static void Round()
    {
        for (int i = 0; i < 750; i++)
        {
            using Scope request = Rounds.Fixed ? new Scope() : null;
            (request ?? root).Resolve<ReportBuilder>().Dispose();
        }
    }
}
