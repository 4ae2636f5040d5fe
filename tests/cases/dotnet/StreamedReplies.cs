// Report: dotnet/corefx#5927
// Bug: A request's state is rooted by a strong GCHandle until its native handle closes. The state
//   itself still refers to that handle and to the response, so neither can be finalized, and the
//   handle of a response that is not disposed never closes.
// Holder: RequestState | self | RequestState.self | Handle | RequestState.Handle | Completion
//   | RequestState.Completion
// Weight: RequestState | Response | ResponseStream | Request | Byte[]
// Cause: GCHandle | GC handle | strong handle | Free | finaliz
using System.Runtime.InteropServices;

namespace StreamedReplies;

record Request(string Path, Dictionary<string, string> Headers);

record Response(Request Request, ResponseStream Content);

class RequestHandle(IntPtr context) : SafeHandle(IntPtr.Zero, ownsHandle: true)
{
    public override bool IsInvalid => false;

    // Stands for the last callback of the native library.
    protected override bool ReleaseHandle()
    {
        ((RequestState)GCHandle.FromIntPtr(context).Target).Closed();
        return true;
    }
}

class ResponseStream(RequestHandle handle)
{
    readonly byte[] buffer = Rounds.Bytes(4096);

    public int ReadToEnd() => handle.IsClosed ? 0 : buffer.Length;
}

class RequestState
{
    GCHandle self;
    public RequestHandle Handle;
    public TaskCompletionSource<Response> Completion = new();

    public IntPtr ToContext() => GCHandle.ToIntPtr(self = GCHandle.Alloc(this));

    public void Closed() => self.Free();
}

class NativeHandler
{
    public Task<Response> SendAsync(Request request)
    {
        var state = new RequestState();
        state.Handle = new RequestHandle(state.ToContext());
        var reply = state.Completion.Task;
        state.Completion.SetResult(new Response(request, new ResponseStream(state.Handle)));
        if (Rounds.Fixed) (state.Handle, state.Completion) = (null, null);
        return reply;
    }
}

static class App
{
    static readonly NativeHandler handler = new();

    public static void Round()
    {
        for (int i = 0; i < 450; i++)
        {
            var headers = new Dictionary<string, string> { ["SOAPAction"] = Rounds.Text(80) };
            handler.SendAsync(new Request("/stream", headers)).Result.Content.ReadToEnd();
        }
    }
}
