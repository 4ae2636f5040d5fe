// Report: dotnet/runtime#27654
// Bug: A timer's state is the object that owns the timer. The runtime roots the state, so an owner
//   that is dropped is never collected, and its timer is never stopped.
// Holder: ConnectionPool
// Weight: ConnectionPool
// Cause: timer
namespace PoolCleaning;

class ConnectionPool
{
    readonly byte[] buffers = Rounds.Bytes(10_000);
    readonly Timer cleaner;

    public ConnectionPool()
    {
        object state = Rounds.Fixed ? new WeakReference(this) : this;
        cleaner = new Timer(Clean, state, 3_600_000, 3_600_000);
    }

    static void Clean(object state)
    {
        if ((state is WeakReference weak ? weak.Target : state) is ConnectionPool pool)
            Array.Clear(pool.buffers);
    }
}

static class App
{
    public static void Round()
    {
        for (int i = 0; i < 300; i++) _ = new ConnectionPool();
    }
}
