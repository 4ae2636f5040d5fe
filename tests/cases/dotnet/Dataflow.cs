// Report: dotnet/corefx#618
// Bug: All blocks share one static task that never completes, so it keeps all their continuations.
// Holder: NullTarget.shared
// Weight: Pipeline
// Cause: never complete | not complete | never finish | unfinished | pending | continuation
namespace Dataflow;

class NullTarget
{
    static readonly Task shared = new TaskCompletionSource().Task;

    public Task Completion { get; } = Rounds.Fixed ? new TaskCompletionSource().Task : shared;
}

class Pipeline
{
    readonly byte[] buffer = Rounds.Bytes(6000);

    public async Task CleanUpAfter(NullTarget target)
    {
        await target.Completion;
        Array.Clear(buffer);
    }
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 500; i++) _ = new Pipeline().CleanUpAfter(new NullTarget());
    }
}
