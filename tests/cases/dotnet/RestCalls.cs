// Report: restsharp/RestSharp#1685
// Bug: Each request makes a CancellationTokenSource with a timeout of int.MaxValue ms and links it to
//   another. Neither is disposed, so the timer queue keeps both for 24 days.
// Holder: TimerQueue | TimerQueueTimer
// Weight: CancellationTokenSource | Linked1CancellationTokenSource | TimerQueueTimer | CallbackNode
// Cause: dispose | undisposed
namespace RestCalls;

record RestRequest(string Resource, int Timeout = 0);
record RestResponse(int Status, string Content);

class Transport
{
    public async Task<RestResponse> SendAsync(RestRequest request, CancellationToken token)
    {
        await Task.Yield();
        token.ThrowIfCancellationRequested();
        return new RestResponse(200, Rounds.Text(200));
    }
}

class RestClient
{
    readonly Transport transport = new();

    public async Task<RestResponse> ExecuteAsync(RestRequest request, CancellationToken caller = default)
    {
        var limit = new CancellationTokenSource(request.Timeout > 0 ? request.Timeout : int.MaxValue);
        var either = CancellationTokenSource.CreateLinkedTokenSource(limit.Token, caller);
        try
        {
            return await transport.SendAsync(request, either.Token);
        }
        finally
        {
            if (Rounds.Fixed)
            {
                either.Dispose();
                limit.Dispose();
            }
        }
    }
}

public static class App
{
    static readonly RestClient client = new();

    public static void Round() => Task.Run(async () =>
    {
        for (int i = 0; i < 9000; i++) await client.ExecuteAsync(new RestRequest($"orders/{i}"));
    }).Wait();
}
