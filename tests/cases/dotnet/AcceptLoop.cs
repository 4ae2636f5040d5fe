// Report: mono/mono#979
// Bug: Each job starts the next and becomes its parent, so the newest keeps all that came before.
// Holder: App.current | Job.parent
// Weight: Job
// Cause: chain | linked | previous | history | one before
namespace AcceptLoop;

class Job(Job startedBy)
{
    Job parent = startedBy;
    readonly byte[] request = Rounds.Bytes(1500);

    public Job FinishAndRearm()
    {
        if (parent != null) parent.request[0] = request[0];
        if (Rounds.Fixed) parent = null;
        return new Job(this);
    }
}

static class App
{
    static Job current = new(null);

    public static void Round()
    {
        for (int i = 0; i < 2000; i++) current = current.FinishAndRearm();
    }
}
