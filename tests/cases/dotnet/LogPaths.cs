// Report: NLog/NLog#1689
// Bug: A property makes a new wrapper on each read, and each wrapper subscribes to ProcessExit.
// Holder: ProcessExit | DomainWrapper.OnExit
// Weight: DomainWrapper
// Cause: event | subscri | handler
namespace LogPaths;

class DomainWrapper
{
    static DomainWrapper shared;

    public readonly string BaseDirectory = "/srv/" + Rounds.Text(100);
    public bool Exiting;

    DomainWrapper() => AppDomain.CurrentDomain.ProcessExit += OnExit;

    public static DomainWrapper Current => Rounds.Fixed ? shared ??= new() : new();

    void OnExit(object sender, EventArgs arguments) => Exiting = true;
}

static class App
{
    public static string LastPath;

    public static void Round()
    {
        for (int i = 0; i < 8000; i++) LastPath = DomainWrapper.Current.BaseDirectory + "/app.log";
    }
}
