// Report: discord-net/Discord.Net#1084
// Bug: Each request links a token source to the client's own, and never disposes of it.
// Holder: RestClient.stopping
// Cause: linked | CreateLinkedTokenSource
namespace ChatClient;

class RestClient
{
    readonly CancellationTokenSource stopping = new();

    public void Send()
    {
        var request = CancellationTokenSource.CreateLinkedTokenSource(stopping.Token);
        request.Token.ThrowIfCancellationRequested();
        if (Rounds.Fixed) request.Dispose();
    }
}

static class App
{
    static readonly RestClient client = new();

    public static void Round()
    {
        for (int i = 0; i < 20_000; i++) client.Send();
    }
}
