// Report: aspnet/HttpClientFactory#171
// Bug: A long-lived timer is made during a request, and captures that request's AsyncLocal values.
//   The channels themselves are small, and are meant to stay.
// Holder: App.channels | Channel.expiry
// Weight: RequestContext
// Cause: captur | SuppressFlow
// Innocent: App.current
namespace HandlerExpiry;

class RequestContext
{
    public readonly byte[] Body = Rounds.Bytes(20_000);
}

class Channel
{
    readonly Timer expiry;

    public Channel()
    {
        using AsyncFlowControl? flow = Rounds.Fixed ? ExecutionContext.SuppressFlow() : null;
        expiry = new Timer(_ => { }, null, 3_600_000, 3_600_000);
    }
}

static class App
{
    static readonly AsyncLocal<RequestContext> current = new();
    static readonly List<Channel> channels = new();

    static void Serve()
    {
        current.Value = new RequestContext();
        channels.Add(new Channel());
    }

    public static void Round()
    {
        for (int i = 0; i < 150; i++) Task.Run(Serve).Wait();
    }
}
