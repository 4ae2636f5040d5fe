// Report: dotnet/efcore#34409
// Bug: A singleton resolves a disposable data context from the root scope for each job. A scope
//   keeps what it must dispose until it ends, and the root never does, so every context stays.
// Holder: disposables | ServiceScope.disposables | services | SyncWorker.services
// Weight: StoreContext | ChangeTracker | EntityEntry | StockItem
// Cause: scope | dispos
namespace StockSync;

record StockItem(int Id, string Description);

record EntityEntry(StockItem Entity, object[] OriginalValues);

class ChangeTracker
{
    readonly Dictionary<int, EntityEntry> identityMap = new();

    public StockItem Attach(StockItem item)
    {
        identityMap[item.Id] = new EntityEntry(item, [item.Id, item.Description]);
        return item;
    }
}

class StoreContext : IDisposable
{
    ChangeTracker tracker = new();

    public List<StockItem> Load(int count) => Enumerable.Range(0, count)
        .Select(id => tracker.Attach(new StockItem(id, Rounds.Text(120)))).ToList();

    public void Dispose() => tracker = null;
}

class ServiceScope(Dictionary<Type, Func<ServiceScope, object>> factories) : IDisposable
{
    readonly List<IDisposable> disposables = new();

    public T Resolve<T>()
    {
        object service = factories[typeof(T)](this);
        if (service is IDisposable disposable) disposables.Add(disposable);
        return (T)service;
    }

    public ServiceScope CreateScope() => new(factories);

    public void Dispose()
    {
        foreach (var disposable in disposables) disposable.Dispose();
        disposables.Clear();
    }
}

class SyncWorker(ServiceScope services)
{
    public int RunJob()
    {
        using var jobScope = Rounds.Fixed ? services.CreateScope() : null;
        return (jobScope ?? services).Resolve<StoreContext>().Load(30).Count;
    }
}

static class App
{
    static readonly ServiceScope root = new(new()
    {
        [typeof(StoreContext)] = _ => new StoreContext(),
        [typeof(SyncWorker)] = scope => new SyncWorker(scope),
    });
    static readonly SyncWorker worker = root.Resolve<SyncWorker>();

    public static void Round()
    {
        for (int i = 0; i < 170; i++) worker.RunJob();
    }
}
