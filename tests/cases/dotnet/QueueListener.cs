// Report: loekd/ServiceFabric.ServiceBus#25
// Bug: For each message the listener links a new token source to its own stop token, and never
//   disposes it. Each one stays registered with the stop token for as long as the listener runs.
// Holder: stopProcessing | CommunicationListener.stopProcessing
// Weight: CancellationTokenSource | Linked2CancellationTokenSource | CallbackNode
//   | CancellationTokenSource.Linked2CancellationTokenSource
//   | CancellationTokenSource.CallbackNode
// Cause: linked | CreateLinkedTokenSource | dispose | registration | unregister
namespace QueueListener;

record Message(int Sequence, byte[] Body);

class OrderReceiver
{
    long bytesSeen;

    public async Task HandleAsync(Message message, CancellationToken token)
    {
        token.ThrowIfCancellationRequested();
        await Task.CompletedTask;
        bytesSeen += message.Body.Length;
    }
}

class QueueClient
{
    Func<Message, CancellationToken, Task> handler;

    public void Register(Func<Message, CancellationToken, Task> callback) => handler = callback;

    public async Task PumpAsync(int count)
    {
        for (int i = 0; i < count; i++)
        {
            using var messageLock = new CancellationTokenSource();
            await handler(new Message(Rounds.NextId(), Rounds.Bytes(200)), messageLock.Token);
        }
    }
}

class CommunicationListener(OrderReceiver receiver)
{
    readonly CancellationTokenSource stopProcessing = new();

    public void Open(QueueClient client) => client.Register(ReceiveAsync);

    public void Close() => stopProcessing.Cancel();

    async Task ReceiveAsync(Message message, CancellationToken token)
    {
        var either = CancellationTokenSource.CreateLinkedTokenSource(token, stopProcessing.Token);
        await receiver.HandleAsync(message, either.Token);
        if (Rounds.Fixed) either.Dispose();
    }
}

static class App
{
    static readonly QueueClient client = new();
    static readonly CommunicationListener listener = new(new OrderReceiver());

    static App() => listener.Open(client);

    public static void Round() => client.PumpAsync(7000).Wait();
}
