global using System;
global using System.Collections.Concurrent;
global using System.Collections.Generic;
global using System.Linq;
global using System.Threading;
global using System.Threading.Tasks;

// Calls a case's NAME.App.Round() three times, and waits after each while its dump is taken.
public static class Rounds
{
    public static readonly bool Fixed =
        Environment.GetEnvironmentVariable("CASE_VARIANT") == "fixed";
    static int lastId;

    public static int NextId() => Interlocked.Increment(ref lastId);

    // Contents are random, so that no case has duplicates by accident.
    public static byte[] Bytes(int count)
    {
        var bytes = new byte[count];
        Random.Shared.NextBytes(bytes);
        return bytes;
    }

    public static string Text(int length) => Convert.ToHexString(Bytes(length / 2));

    static long LiveBytes()
    {
        // WaitForPendingFinalizers would never return in a case whose finalizer is stuck.
        for (int i = 0; i < 4; i++)
        {
            GC.Collect();
            Thread.Sleep(50);
        }
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        return GC.GetTotalMemory(false);
    }

    static void Main(string[] arguments)
    {
        Steady.Load();
        var round = Type.GetType(arguments[0] + ".App", true).GetMethod("Round")
            .CreateDelegate<Action>();
        using var runner = Console.OpenStandardInput();
        for (int number = 1; number <= 3; number++)
        {
            round();
            Console.WriteLine($"live {LiveBytes()}");
            runner.ReadByte();
        }
        Console.WriteLine("done");
    }
}
