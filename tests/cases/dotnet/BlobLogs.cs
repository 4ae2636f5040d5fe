// Report: aspnet/Logging#821
// Bug: The loop that writes log messages has stopped, and their queue has no limit.
// Holder: BatchingLogger.messages
// Weight: LogMessage
// Cause: consum | backlog | drain | keep up | faster than | dequeue
namespace BlobLogs;

record LogMessage(DateTime Time, string Text);

class BatchingLogger
{
    readonly BlockingCollection<LogMessage> messages = Rounds.Fixed ? new(100) : new();
    readonly Task writer;

    public BatchingLogger() => writer = Task.Run(WriteAll);

    void WriteAll()
    {
        foreach (LogMessage message in messages.GetConsumingEnumerable())
            throw new System.IO.IOException("The storage account is unavailable.");
    }

    public void Log(string text) => messages.TryAdd(new LogMessage(DateTime.UtcNow, text));
}

static class App
{
    static readonly BatchingLogger logger = new();

    public static void Round()
    {
        for (int i = 0; i < 3000; i++) logger.Log(Rounds.Text(500));
    }
}
