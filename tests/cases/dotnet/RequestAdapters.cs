// Report: microsoft/kiota-http-dotnet#184
// Bug: Each adapter makes an ActivitySource, which the runtime lists until it is disposed of. No
//   object of the program's is on the path.
// Holder: ActivitySource.s_activeSources | ActivitySource
// Cause: dispos
using System.Diagnostics;

namespace RequestAdapters;

class Adapter
{
    static readonly ActivitySource shared = new("http");
    readonly ActivitySource tracing = Rounds.Fixed ? shared : new("http " + Rounds.Text(200));

    public void Send() => tracing.StartActivity("send")?.Stop();
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 5000; i++) new Adapter().Send();
    }
}
