// Report: umbraco/Umbraco-CMS#13098
// Bug: A class meant as a singleton subscribes to changes of its settings in its constructor and
//   drops the subscription. It also handles a notification, for which it is made anew on each
//   request, so the monitor's event gains a handler each time.
// Holder: Changed | SettingsMonitor.Changed | SettingsMonitor<RoutingSettings>.Changed
// Weight: RequestAccessor | ChangeTracker | SettingsMonitor.ChangeTracker
// Cause: event | subscri | handler | listener | delegate
namespace SiteRouting;

record RoutingSettings(string ApplicationUrl);

record RequestBegan(string Host);

class SettingsMonitor<T>(T initial)
{
    event Action<T, string> Changed;

    public T Current { get; private set; } = initial;

    public void Reload(T value) => Changed?.Invoke(Current = value, "");

    public IDisposable OnChange(Action<T> listener)
    {
        var tracker = new ChangeTracker(this, (value, _) => listener(value));
        Changed += tracker.Notify;
        return tracker;
    }

    class ChangeTracker(SettingsMonitor<T> monitor, Action<T, string> listener) : IDisposable
    {
        public void Notify(T value, string name) => listener(value, name);

        public void Dispose() => monitor.Changed -= Notify;
    }
}

class RequestAccessor : IDisposable
{
    readonly HashSet<string> applicationUrls = new();
    readonly IDisposable subscription;
    RoutingSettings settings;

    public RequestAccessor(SettingsMonitor<RoutingSettings> monitor)
    {
        settings = monitor.Current;
        var registration = monitor.OnChange(value => settings = value);
        if (Rounds.Fixed) subscription = registration;
    }

    public void Handle(RequestBegan request) =>
        applicationUrls.Add(settings.ApplicationUrl ?? $"https://{request.Host}/");

    public void Dispose() => subscription?.Dispose();
}

class Notifier(Func<RequestAccessor> createHandler)
{
    public void Publish(RequestBegan notification)
    {
        using var handler = createHandler();
        handler.Handle(notification);
    }
}

static class App
{
    static readonly SettingsMonitor<RoutingSettings> routing = new(new RoutingSettings(null));
    static readonly Notifier notifier = new(() => new RequestAccessor(routing));

    public static void Round()
    {
        for (int i = 0; i < 3500; i++) notifier.Publish(new RequestBegan(Rounds.Text(12)));
    }
}
