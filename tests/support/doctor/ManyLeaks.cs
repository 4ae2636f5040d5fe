// Many leaks at once, each with a holder of its own. It prints "ready" and waits for a line three
// times. One group of leaks grows before the second time, and another before the third.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

class Job : IDisposable
{
    readonly byte[] data = new byte[32_000];
    public object Previous;

    public Job() => Random.Shared.NextBytes(data);
    public void Run(object state) { }
    public void Dispose() { }
}

class Session : Job
{
    public bool IsClosed { get; } = true;
}

class Tick : Job { }
class Native : Job { }
class Slot : Job { }
class Tag(int kind)
{
    public readonly int Kind = kind;
}

static class ManyLeaks
{
    static event Action<object> Saved;
    static readonly CancellationTokenSource stopping = new();
    static readonly SemaphoreSlim gate = new(0);
    static readonly TaskCompletionSource shutdown = new();
    static readonly AsyncLocal<Job> current = new();
    static readonly List<Task> waiting = [], finished = [];
    static readonly List<ExecutionContext> contexts = [];
    static readonly Stack<IDisposable> tracked = [];
    static readonly Dictionary<int, Session> sessions = [];
    static readonly Dictionary<Job, int> attached = [];
    static readonly Dictionary<int, List<Job>> rooms = [];
    static readonly Dictionary<Tag, int> byTag = [];
    static readonly HashSet<Job> seen = [];
    static readonly List<Job> history = [], observers = [];
    static readonly Queue<Job> outbox = [];
    static readonly MemoryStream log = new();
    static Job latest;

    static void Times(int count, Action step)
    {
        for (int i = 0; i < count; i++)
            step();
    }

    static async Task Use(Task awaited, Job job)
    {
        await awaited;
        job.Run(null);
    }

    static void Waiting()
    {
        Saved += new Job().Run;
        stopping.Token.Register(new Job().Run, null);
        _ = Use(gate.WaitAsync(), new Job());
        _ = Use(shutdown.Task, new Job());
        waiting.Add(new Task(new Job().Run, null));
        finished.Add(Task.FromResult(new Job()));
        var tick = new Tick();
        tick.Previous = new Timer(tick.Run, null, 3_600_000, 3_600_000);
        GCHandle.Alloc(new Native());
        var slot = new Slot();
        slot.Previous = new ThreadLocal<Slot> { Value = slot };
        current.Value = new Job();
        contexts.Add(ExecutionContext.Capture());
        current.Value = null;
    }

    static void Containers()
    {
        tracked.Push(new Job());
        sessions[sessions.Count] = new Session();
        attached[new Job()] = 0;
        seen.Add(new Job());
        history.Add(new Job());
        observers.Add(new Job());
        outbox.Enqueue(new Job());
        latest = new Job { Previous = latest };
        log.Write(new byte[32_000]);
        Times(1200, () => rooms[rooms.Count] = []);
        Times(1200, () => byTag[new Tag(byTag.Count % 4)] = 0);
    }

    static void Wait()
    {
        Console.WriteLine("ready");
        Console.ReadLine();
    }

    static void Main()
    {
        Times(30, Waiting);
        Times(30, Containers);
        Wait();
        Times(90, Waiting);
        Wait();
        Times(90, Containers);
        Wait();
        Saved(null);
    }
}
