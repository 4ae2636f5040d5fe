// Prints "ready" and waits for a line three times: at the start, with buffers returned to the
// shared pool, and with linked token sources that are never disposed of.
using System;
using System.Buffers;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;

class Client
{
    readonly CancellationTokenSource stopping = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Send() => CancellationTokenSource.CreateLinkedTokenSource(stopping.Token);
}

static class Causes
{
    static readonly Client client = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Decode(int frames)
    {
        var rented = new List<byte[]>();
        for (int i = 0; i < frames; i++)
            rented.Add(ArrayPool<byte>.Shared.Rent(100_000));
        rented.ForEach(frame => ArrayPool<byte>.Shared.Return(frame));
    }

    static void Wait()
    {
        Console.WriteLine("ready");
        Console.ReadLine();
    }

    static void Main()
    {
        Decode(4);
        Wait();
        Decode(30);
        Wait();
        for (int i = 0; i < 30_000; i++)
            client.Send();
        Wait();
    }
}
