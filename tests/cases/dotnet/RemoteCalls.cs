// Report: grpc/grpc#12800
// Bug: Each call registers a callback on a long-lived token, and never unregisters it.
// Holder: App.lifetime
// Weight: AsyncCall
// Cause: regist
namespace RemoteCalls;

class AsyncCall
{
    byte[] response;

    public void Run(CancellationToken token)
    {
        CancellationTokenRegistration registration = token.Register(Abort);
        response = Rounds.Bytes(3000);
        if (Rounds.Fixed) registration.Dispose();
    }

    void Abort() => Array.Clear(response);
}

static class App
{
    static readonly CancellationTokenSource lifetime = new();

    public static void Round()
    {
        for (int i = 0; i < 1000; i++) new AsyncCall().Run(lifetime.Token);
    }
}
