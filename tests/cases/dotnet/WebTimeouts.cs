// Report: mono/mono#8016
// Bug: A request races against Task.Delay and wins, but the delay is not cancelled. Its timer stays
//   for the whole timeout. No object of the program's is on the path.
// Holder: Task.Delay | DelayPromise | DelayPromiseWithCancellation
// Cause: delay
namespace WebTimeouts;

static class App
{
    static async Task Fetch()
    {
        using var timeout = new CancellationTokenSource();
        await Task.WhenAny(Task.CompletedTask, Task.Delay(TimeSpan.FromHours(1), timeout.Token));
        if (Rounds.Fixed) timeout.Cancel();
    }

    public static void Round()
    {
        for (int i = 0; i < 8000; i++) Fetch().Wait();
    }
}
