// Report: dotnet/corefx#31056
// Bug: To make a task cancellable, it is raced against an endless delay on a long-lived token.
//   Each delay stays registered with that token.
// Holder: Node.shutdown
// Cause: delay | regist
namespace Cancellable;

class Node
{
    readonly CancellationTokenSource shutdown = new();

    public async Task Await(Task work)
    {
        using var own =
            Rounds.Fixed ? CancellationTokenSource.CreateLinkedTokenSource(shutdown.Token) : null;
        await Task.WhenAny(work, Task.Delay(Timeout.Infinite, (own ?? shutdown).Token));
        own?.Cancel();
    }
}

static class App
{
    static readonly Node node = new();

    public static void Round()
    {
        for (int i = 0; i < 15_000; i++) node.Await(Task.CompletedTask).Wait();
    }
}
