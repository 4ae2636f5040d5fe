// Leaks inside the runtime's own components. It prints "ready" and waits for a line twice.
using System;
using System.Diagnostics.Metrics;
using System.Threading;

class Job
{
    readonly byte[] data = new byte[8000];

    public Job() => Random.Shared.NextBytes(data);
    public int Size() => data.Length;
    public void Stop() { }
}

class Listener : Job { }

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

    static void Main()
    {
        oldest = owner.Host.Stopping.Token.Register(() => { });
        foreach (int count in new[] { 200, 600 })
        {
            for (int i = 0; i < count; i++)
            {
                meter.CreateObservableGauge("size", new Job().Size);
                owner.Host.Stopping.Token.Register(new Listener().Stop);
            }
            Array.Fill(new object[2_000_000], meter);
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
