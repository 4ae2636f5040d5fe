// Report: autofac/Autofac#481
// Bug: A singleton makes a disposable service for each request through a factory that is bound to the
//   root scope. The caller disposes it, but the root scope's disposer tracks it until shutdown.
// Holder: Disposer | tracked | LifetimeScope
// Weight: PermissionStore
// Cause: disposed | disposable | root scope | root container | transient
namespace AuthFilter;

class Disposer : IDisposable
{
    readonly Stack<IDisposable> tracked = new();
    public void Add(IDisposable instance) { lock (tracked) tracked.Push(instance); }
    public void Dispose() { while (tracked.TryPop(out var item)) item.Dispose(); }
}

record Registration(Func<LifetimeScope, object> Activate, bool Single);

class LifetimeScope(Dictionary<Type, Registration> registry, LifetimeScope parent) : IDisposable
{
    readonly Disposer disposer = new();
    readonly Dictionary<Type, object> shared = new();
    LifetimeScope Root => parent?.Root ?? this;

    public LifetimeScope Begin() => new(registry, this);

    public T Resolve<T>()
    {
        var registration = registry[typeof(T)];
        if (!registration.Single) return (T)Activate(registration);
        if (!Root.shared.TryGetValue(typeof(T), out var one))
            Root.shared[typeof(T)] = one = Root.Activate(registration);
        return (T)one;
    }

    object Activate(Registration registration)
    {
        var instance = registration.Activate(this);
        if (instance is IDisposable disposable) disposer.Add(disposable);
        return instance;
    }

    public void Dispose() => disposer.Dispose();
}

record Grant(string Resource, string Role);

class PermissionStore : IDisposable
{
    readonly List<Grant> loaded = new();
    bool disposed;

    public bool Allows(string user)
    {
        ObjectDisposedException.ThrowIf(disposed, this);
        for (int i = 0; i < 12; i++) loaded.Add(new Grant(Rounds.Text(100), Rounds.Text(16)));
        return loaded.Any(grant => grant.Role != user);
    }

    public void Dispose() => disposed = true;
}

class AuthHelper(LifetimeScope scope)
{
    public bool Check(string user)
    {
        using var owned = Rounds.Fixed ? scope.Begin() : null;
        using var store = (owned ?? scope).Resolve<PermissionStore>();
        return store.Allows(user);
    }
}

public static class App
{
    static readonly LifetimeScope container = new(new()
    {
        [typeof(PermissionStore)] = new(_ => new PermissionStore(), false),
        [typeof(AuthHelper)] = new(scope => new AuthHelper(scope), true),
    }, null);

    public static void Round()
    {
        for (int i = 0; i < 900; i++)
        {
            using var request = container.Begin();
            request.Resolve<AuthHelper>().Check(Rounds.Text(12));
        }
    }
}
