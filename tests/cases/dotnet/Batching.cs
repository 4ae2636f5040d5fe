// Report: Particular/NServiceBus.AzureServiceBus#493
// Bug: Each turn of a loop waits for a full batch or for an interval. Under low load the interval
//   always wins, and the waiter that lost stays queued, never completed.
// Holder: AsyncSignal.waiters
// Cause: never complete | not complete | never finish | unfinished | pending
namespace Batching;

class AsyncSignal
{
    readonly Queue<TaskCompletionSource<bool>> waiters = new();

    public Task Wait()
    {
        var waiter = new TaskCompletionSource<bool>();
        waiters.Enqueue(waiter);
        return waiter.Task;
    }
}

static class App
{
    static readonly AsyncSignal batchFull = new();
    static readonly TaskCompletionSource singleBatchFull = new();

    public static void Round()
    {
        for (int i = 0; i < 25_000; i++)
        {
            Task interval = Task.CompletedTask;
            Task.WhenAny(Rounds.Fixed ? singleBatchFull.Task : batchFull.Wait(), interval).Wait();
        }
    }
}
