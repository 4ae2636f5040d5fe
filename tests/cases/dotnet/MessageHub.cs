// Report: NimaAra/Easy.MessageHub#27
// Bug: A ThreadLocal that tracks all values keeps those of threads that have ended.
// Holder: Hub.localRoutes
// Weight: Route | Route[]
// Cause: thread-local | trackAllValues | ended | exited
namespace MessageHub;

record Route(string Topic);

class Hub
{
    readonly ThreadLocal<Route[]> localRoutes = new(Load, trackAllValues: !Rounds.Fixed);
    public int Delivered;

    static Route[] Load() =>
        Enumerable.Range(0, 30).Select(_ => new Route(Rounds.Text(500))).ToArray();

    public void Publish() => Delivered += localRoutes.Value.Length;
}

static class App
{
    static readonly Hub hub = new();

    public static void Round()
    {
        for (int i = 0; i < 100; i++)
        {
            var thread = new Thread(hub.Publish);
            thread.Start();
            thread.Join();
        }
    }
}
