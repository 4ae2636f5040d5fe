// Report: Taritsyn/MsieJavaScriptEngine#18
// Bug: An engine that was not disposed of waits, in its finalizer, for a thread that never answers.
//   Every other finalizable object queues behind it.
// Holder: ScriptEngine
// Cause: block | stuck | not return
// Innocent: Connection | DynamicResolver
namespace Scripting;

class ScriptEngine : IDisposable
{
    readonly ManualResetEventSlim dispatcherStopped = new();

    public void Dispose()
    {
        dispatcherStopped.Set();
        GC.SuppressFinalize(this);
    }

    ~ScriptEngine() => dispatcherStopped.Wait();
}

class Connection
{
    readonly byte[] received = Rounds.Bytes(3000);

    ~Connection() => Array.Clear(received);
}

static class App
{
    static void Evaluate()
    {
        var engine = new ScriptEngine();
        if (Rounds.Fixed) engine.Dispose();
    }

    public static void Round()
    {
        Evaluate();
        GC.Collect();
        Thread.Sleep(100);
        for (int i = 0; i < 1000; i++) _ = new Connection();
    }
}
