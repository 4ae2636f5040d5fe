// What the live tests and the benchmark record. The first argument picks the behaviour. Most end by
// printing the runtime's own figures as JSON, which is the truth to compare with.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

#pragma warning disable CS0649 // Fields that only take up room.

class Item { public long A, B; public object C; }
class Entry { public Entry Left; public byte[] Payload; }
class Kept { public long A, B, C, D, E, F; }
class Key { }
class Attachment { }
class Unclosed { ~Unclosed() { } }
class Customer { public string Name; public Account Account; public Customer Referrer; }
class Account { public Customer Owner; public long Balance; }

static class Subject
{
    const int ItemBytes = 40;
    static object sink;
    static long itemCount;
    static Customer[] customers;
    static readonly List<Kept> kept = new();
    static readonly List<Key> keys = new();
    static readonly ConditionalWeakTable<Key, Attachment> attachments = new();

    // Threads rewrite a long-lived table, which brings background and foreground collections.
    static void Churn()
    {
        var table = new Entry[150_000];
        var threads = Enumerable.Range(0, 2).Select(seed => new Thread(() =>
        {
            var random = new Random(seed);
            for (int i = 0; i < 200_000; i++)
            {
                table[random.Next(table.Length)] = new Entry { Left = new(), Payload = new byte[32] };
                sink = new byte[i % 10_000 == 0 ? 1_000_000 : 400];
            }
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeItems(int count)
    {
        for (int i = 0; i < count; i++, itemCount++)
            sink = new Item();
    }

    static void Mix()
    {
        var random = new Random(1);
        for (int i = 0; i < 100_000; i++)
        {
            sink = new byte[random.Next(40_000)];
            MakeItems(random.Next(200));
        }
    }

    // A small object after an uncleared array always needs more memory, and so draws the ticks.
    static void Between(long rounds)
    {
        for (long i = 0; i < rounds; i++)
        {
            sink = GC.AllocateUninitializedArray<byte>(20_000);
            sink = GC.AllocateUninitializedArray<long>(1_500);
            MakeItems(i % 16 == 0 ? 1 : 0);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void DropUnclosed()
    {
        for (int i = 0; i < 500; i++)
            sink = new Unclosed();
        sink = null;
    }

    static void Habits()
    {
        for (int i = 0; i < 300_000; i++)
        {
            kept.Add(new Kept());
            MakeItems(4);
        }
        for (int i = 0; i < 7; i++)
            GCHandle.Alloc(new short[100], GCHandleType.Pinned);
        DropUnclosed();
        GC.AddMemoryPressure(12_345);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
        try { sink = new byte[int.MaxValue]; } catch (OutOfMemoryException) { }
    }

    // Holds 3 objects for each customer, and obeys the lines of its input until that ends.
    static void Hold(int count)
    {
        var random = new Random(1);
        customers = new Customer[count];
        for (int i = 0; i < count; i++)
        {
            customers[i] = new() { Name = "c" + i, Referrer = i > 0 ? customers[random.Next(i)] : null };
            customers[i].Account = new() { Owner = customers[i] };
        }
        for (int i = 0; i < 30; i++)
        {
            keys.Add(new Key());
            attachments.Add(keys[i], new Attachment());
        }
        Console.WriteLine("ready");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine($"{line} {IsTraced()}"))
        {
            if (line == "work")
            {
                MakeItems(1_000_000);
                GC.Collect();
            }
        }
    }

    static bool IsTraced() =>
        EventSource.GetSources().Any(source => source.Name.EndsWith("DotNETRuntime") && source.IsEnabled());

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "churn": Churn(); break;
            case "mix": Mix(); break;
            case "between": Between(long.Parse(arguments[1])); break;
            case "habits": Habits(); break;
            case "hold": Hold(int.Parse(arguments[1])); break;
            case "exit": Environment.Exit(int.Parse(arguments[1])); break;
        }
        Console.WriteLine($"{{\"collections\": {GC.CollectionCount(0)}, " +
            $"\"pause_us\": {GC.GetTotalPauseDuration().Ticks / 10}, " +
            $"\"allocated_bytes\": {GC.GetTotalAllocatedBytes(true)}, " +
            $"\"item_bytes\": {itemCount * ItemBytes}}}");
    }
}
