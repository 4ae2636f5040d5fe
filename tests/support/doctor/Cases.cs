// Programs on which a careless rule gives a false answer. The first argument picks one.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;

class Lease
{
    public static readonly object Gate = new();
    ~Lease() { lock (Gate) { } }
}

class Picture
{
    byte[] pixels = new byte[2000];
    ~Picture() { pixels = null; }
}

static class Cases
{
    static readonly List<byte[]> kept = new();
    static object sink;

    // The runtime sends its events every 100 ms, so this pace lets nearly all of them out.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Load()
    {
        for (;;)
        {
            kept.Add(new byte[8 << 20]);
            Thread.Sleep(200);
        }
    }

    // The process aborts before the runtime has sent the exception's event.
    public static void DieAtOnce() => Load();

    public static void DieLater()
    {
        try { Load(); }
        catch (OutOfMemoryException) { Thread.Sleep(700); throw; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void DropLease() => sink = new Lease();

    // One Lease blocks the finalizer thread, and every Picture after it has to wait.
    public static void Block()
    {
        Monitor.Enter(Lease.Gate);
        for (int i = 0; i < 60; i++)
        {
            if (i == 5)
                DropLease();
            for (int j = 0; j < 200; j++)
                sink = new Picture();
            for (int j = 0; j < 1000; j++)
                sink = new byte[2000];
            Thread.Sleep(2);
        }
        // A normal exit would wait for that thread. The pause lets the last events out.
        Thread.Sleep(500);
        System.Diagnostics.Process.GetCurrentProcess().Kill();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Header() => new string('h', 288);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Footer() => new string('f', 188);

    // Two callers of one library function make 60% and 40% of what dies old.
    public static void Share()
    {
        var queue = new Queue<string>();
        for (int i = 0; i < 400_000; i++)
        {
            queue.Enqueue(Header());
            queue.Enqueue(Footer());
            while (queue.Count > 40_000)
                queue.Dequeue();
        }
    }

    // What is finalized here is a type that only the runtime makes, inside each Timer.
    public static void Tick()
    {
        for (int round = 0; round < 12; round++)
        {
            for (int i = 0; i < 1000; i++)
                sink = new Timer(_ => { });
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    static void Main(string[] arguments)
    {
        Action run = arguments[0] switch
        {
            "DieAtOnce" => DieAtOnce,
            "DieLater" => DieLater,
            "Block" => Block,
            "Share" => Share,
            _ => Tick,
        };
        run();
    }
}
