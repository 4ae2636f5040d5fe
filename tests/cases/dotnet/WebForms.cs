// Report: spring-projects/spring-net#347
// Bug: The container keeps the disposable inner objects of a singleton until its own disposal.
//   Pages made for each request are configured from a definition that is marked as a singleton, so
//   the container keeps the inner objects of every request.
// Holder: DisposableInnerObjects | ObjectFactory.DisposableInnerObjects
// Weight: EntityContext | TrackedEntity
namespace WebForms;

record TrackedEntity(int Key, string Values);

class EntityContext : IDisposable
{
    readonly Dictionary<int, TrackedEntity> tracked = new();

    public TrackedEntity Find(int key) => tracked[key] = new TrackedEntity(key, Rounds.Text(200));

    public void Dispose() => tracked.Clear();
}

record Definition(bool IsSingleton, Dictionary<string, Func<object>> InnerObjects);

class ValueResolver(ObjectFactory factory)
{
    public object ResolveInner(Definition owner, Func<object> create)
    {
        object inner = create();
        if (owner.IsSingleton && inner is IDisposable disposable)
            factory.DisposableInnerObjects.Add(disposable);
        return inner;
    }
}

class ObjectFactory : IDisposable
{
    public readonly Dictionary<string, Definition> Definitions = new();
    public readonly HashSet<IDisposable> DisposableInnerObjects = new();

    public void Configure(object target, string name)
    {
        var definition = Definitions[name];
        if (Rounds.Fixed) definition = definition with { IsSingleton = false };
        var resolver = new ValueResolver(this);
        foreach (var (property, create) in definition.InnerObjects)
            target.GetType().GetProperty(property)
                .SetValue(target, resolver.ResolveInner(definition, create));
    }

    public void Dispose()
    {
        foreach (var inner in DisposableInnerObjects) inner.Dispose();
        DisposableInnerObjects.Clear();
    }
}

class OrdersPage
{
    public EntityContext Data { get; set; }

    public string Render() => string.Join(",", Enumerable.Range(1, 6).Select(Data.Find));
}

static class App
{
    static readonly ObjectFactory container = new()
    {
        Definitions = { ["orders"] = new(true, new() { ["Data"] = () => new EntityContext() }) },
    };

    public static void Round()
    {
        for (int i = 0; i < 700; i++)
        {
            var page = new OrdersPage();
            container.Configure(page, "orders");
            page.Render();
        }
    }
}
