// Leaks inside the runtime's own components, in a debug build. It prints "ready" and waits for a
// line twice.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics.Metrics;
using System.Threading;
using System.Threading.Tasks;

class Job
{
    readonly byte[] data = new byte[8000];

    public Job() => Random.Shared.NextBytes(data);
    public int Size() => data.Length;
    public void Stop() { }
}

class Listener : Job { }
class Line : Job { }
class Retry : Job { }

class Host
{
    public readonly CancellationTokenSource Stopping = new();
}

class Owner
{
    public Host Host = new();
}

static class Frameworks
{
    static readonly Meter meter = new("jobs");
    static readonly Owner owner = new();
    // The shortest way to the token's callbacks is through the oldest, and so to the list's far end.
    static CancellationTokenRegistration oldest;

    static readonly ConcurrentQueue<Line> lines = new();
    static TaskCompletionSource turn = new();

    static async Task Sync()
    {
        var retries = new List<Retry>();
        while (true)
        {
            await turn.Task;
            turn = new();
            retries.Add(new Retry());
        }
    }

    static void Main()
    {
        _ = Sync();
        oldest = owner.Host.Stopping.Token.Register(() => { });
        foreach (int count in new[] { 200, 600 })
        {
            for (int i = 0; i < count; i++)
            {
                meter.CreateObservableGauge("size", new Job().Size);
                owner.Host.Stopping.Token.Register(new Listener().Stop);
                lines.Enqueue(new Line());
                turn.SetResult();
            }
            Array.Fill(new object[2_000_000], meter);
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
