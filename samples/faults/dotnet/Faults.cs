// Faults LESSON [--fixed]: the faults that a .NET trace can show, each with its repair.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

static class Faults
{
    const int KB = 1024, MB = KB * KB;
    static bool repaired;
    static object kept, sink;

    static int Main(string[] args)
    {
        MethodInfo lesson = args.Length > 0 ? typeof(Faults).GetMethod(args[0]) : null;
        if (lesson == null)
        {
            var names = typeof(Faults).GetMethods(BindingFlags.Public | BindingFlags.Static);
            Console.Error.WriteLine($"usage: Faults {string.Join('|', names.Select(m => m.Name))} [--fixed]");
            return 2;
        }
        repaired = args.Contains("--fixed");
        lesson.CreateDelegate<Action>()();
        return 0;
    }

    // A server's healthy work: each step makes a megabyte of garbage, then waits.
    static void Serve(int steps)
    {
        for (int i = 0; i < steps * KB; i++)
        {
            sink = new byte[KB];
            if (i % KB == 0)
                Thread.Sleep(1);
        }
    }

    class Item
    {
        public Item Next;
        public long Value;
    }

    // A list is rebuilt to change one price. Repair: change it in place.
    public static void Rebuild()
    {
        Item prices = null;
        for (int change = 0; change < 50; change++)
        {
            if (!repaired || prices == null)
                prices = BuildPrices();
            prices.Value = change;
            Serve(1);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Item BuildPrices()
    {
        Item prices = null;
        for (int i = 0; i < 150_000; i++)
            prices = new Item { Next = prices };
        return prices;
    }

    // Each evicted entry has just reached gen2. Repair: overwrite it.
    public static void Evict()
    {
        var cache = new byte[12_000][];
        for (int key = 0; key < 200_000; key++)
        {
            if (!repaired || cache[key % cache.Length] == null)
                cache[key % cache.Length] = new byte[1000];
            Serve(key % 4096 == 0 ? 1 : 0);
        }
    }

    // Millions of objects are chained in no order. Repair: keep the links as numbers.
    public static void Chain()
    {
        const int count = 2_500_000, stride = 1_572_869;
        GC.TryStartNoGCRegion(150 * MB);
        if (repaired)
        {
            kept = Enumerable.Range(0, count).Select(i => (i + stride) % count).ToArray();
        }
        else
        {
            Item[] records = Enumerable.Range(0, count).Select(_ => new Item()).ToArray();
            for (int i = 0; i < count; i++)
                records[i].Next = records[(i + stride) % count];
            kept = records[0];
            Array.Clear(records);
        }
        GC.EndNoGCRegion();
        GC.Collect();
    }

    [DllImport("libc", EntryPoint = "usleep"), SuppressGCTransition]
    static extern int SleepUnannounced(int microseconds);

    [DllImport("libc", EntryPoint = "usleep")]
    static extern int SleepAnnounced(int microseconds);

    [DllImport("libc", EntryPoint = "pthread_sigmask")]
    static extern int MaskSignals(int how, long[] set, long[] before);

    // A slow native call is marked as a quick one, so collections wait for it. Repair: unmark it.
    public static void Suspend()
    {
        new Thread(() =>
        {
            MaskSignals(0, Enumerable.Repeat(-1L, 16).ToArray(), null);
            while (true)
                _ = repaired ? SleepAnnounced(50_000) : SleepUnannounced(50_000);
        }) { IsBackground = true }.Start();
        Serve(50);
    }

    // Every collection, however young, visits each entry of such a table.
    static void OpenSessions(int count)
    {
        var sessions = new ConditionalWeakTable<Item, Item>();
        Item[] users = Enumerable.Range(0, count).Select(_ => new Item()).ToArray();
        Array.ForEach(users, user => sessions.Add(user, user));
        kept = (users, sessions);
    }

    // A scratch buffer is made for every message. Repair: put it on the stack.
    public static void Encode()
    {
        OpenSessions(80_000);
        for (int message = 0; message < 50_000; message++)
            Format(message);
        Serve(30);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Format(int message)
    {
        Span<byte> scratch = repaired ? stackalloc byte[4000] : (byte[])(sink = new byte[4000]);
        message.TryFormat(scratch, out _);
    }

    [DllImport("libc", EntryPoint = "sched_getcpu")]
    static extern int CurrentProcessor();

    [DllImport("libc", EntryPoint = "sched_setaffinity")]
    static extern int SetProcessors(int thread, nint bytes, byte[] mask);

    [DllImport("libc", EntryPoint = "pthread_spin_lock")]
    static extern int SpinOn(IntPtr spinLock);

    [DllImport("libc", EntryPoint = "pthread_spin_init")]
    static extern int MakeSpinLock(IntPtr spinLock, int shared);

    // A native library's threads spin on the server's one processor, and go on while it collects.
    // Repair: do without them.
    public static void Stall()
    {
        var mask = new byte[128];
        int processor = CurrentProcessor();
        mask[processor / 8] = (byte)(1 << processor % 8);
        SetProcessors(0, mask.Length, mask);
        OpenSessions(15_000);

        IntPtr busy = Marshal.AllocHGlobal(sizeof(int));
        MakeSpinLock(busy, 0);
        SpinOn(busy);
        for (int i = 0; !repaired && i < 6; i++)
            new Thread(() => SpinOn(busy)) { IsBackground = true }.Start();
        for (int burst = 0; burst < 3; burst++)
        {
            for (int i = 0; i < 2000; i++)
                sink = GC.AllocateUninitializedArray<byte>(80_000);
            Thread.Sleep(repaired ? 250 : 0);
        }
    }

    // The heap is shrunk by force after each job. Repair: leave it to the collector.
    public static void Shrink()
    {
        for (int job = 0; job < 100; job++)
        {
            for (int i = 0; i < 3500; i++)
                sink = new byte[KB];
            if (!repaired)
                GC.Collect(2, GCCollectionMode.Aggressive);
        }
    }

    // Each upload gets a new large buffer. Repair: keep one.
    public static void Upload()
    {
        for (int upload = 0; upload < 200; upload++)
        {
            if (!repaired || kept == null)
                kept = new byte[MB];
            Serve(upload % 4 == 0 ? 1 : 0);
        }
    }

    // Large objects that stay are made between those that go. Repair: make them together.
    public static void Interleave()
    {
        var images = new List<byte[]>();
        var thumbnails = Enumerable.Range(0, repaired ? 100 : 0).Select(_ => new byte[100_000]).ToList();
        while (images.Count < 100)
        {
            images.Add(new byte[900_000]);
            if (!repaired)
                thumbnails.Add(new byte[100_000]);
        }
        kept = thumbnails;
        images.Clear();
        GC.Collect();
    }

    // Buffers are pinned among requests that go. Repair: take them from the pinned heap.
    public static void Pin()
    {
        var requests = new List<byte[]>();
        for (int i = 0; i < 64_000; i++)
        {
            requests.Add(new byte[1000]);
            if (i % 200 == 0 && repaired)
                GCHandle.Alloc(GC.AllocateArray<char>(256, pinned: true));
            else if (i % 200 == 0)
                GCHandle.Alloc(new char[256], GCHandleType.Pinned);
        }
        GC.Collect();
        requests.Clear();
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
    }

    // Few records outlive an import, and a background collection cannot close the gaps. Repair:
    // compact once.
    public static void Sweep()
    {
        var records = Enumerable.Range(0, 52_000).Select(_ => new byte[1000]).ToList();
        GC.Collect();
        kept = records.Where((_, i) => i % 200 == 0).ToList();
        records.Clear();
        long before = LastFullCollection();
        GC.Collect(2, GCCollectionMode.Forced, blocking: repaired, compacting: repaired);
        while (LastFullCollection() == before)
            Thread.Sleep(1);
        Serve(300);
    }

    static long LastFullCollection() =>
        Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index);

    // Old sensors are pointed to a new reading on every tick. Repair: write the value in place.
    public static void Repoint()
    {
        Item[] sensors = Enumerable.Range(0, 100_000).Select(_ => new Item { Next = new Item() }).ToArray();
        for (int tick = 0; tick < 200; tick++)
        {
            foreach (Item sensor in sensors)
                (repaired ? sensor.Next : sensor.Next = new Item()).Value = tick;
            Serve(2);
        }
    }

    sealed class Log : IDisposable
    {
        public void Dispose() => GC.SuppressFinalize(this);
        ~Log() => Thread.Sleep(20);
    }

    // Logs are left to a finalizer that waits for the disk. Repair: dispose of them.
    public static void Forget()
    {
        for (int i = 0; i < 3000; i++)
        {
            var log = new Log();
            if (repaired)
                log.Dispose();
            Serve(i % 60 == 0 ? 1 : 0);
        }
    }

    // A thread for each client. Repair: one serves them all.
    public static void Crowd()
    {
        int clients = 48 * Environment.ProcessorCount, count = repaired ? 1 : clients;
        var round = new Barrier(count);
        var threads = Enumerable.Range(0, count).Select(_ => new Thread(() =>
        {
            for (int i = 0; i < 20; i++)
            {
                round.SignalAndWait();
                for (int n = 0; n < 32 * clients / count; n++)
                    sink = new byte[KB];
            }
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    // Numbers are stored as objects. Repair: store them as numbers.
    public static void Box()
    {
        var boxes = new object[16];
        var numbers = new long[16];
        for (long i = 0; i < 3_000_000; i++)
        {
            if (repaired)
                numbers[i % 16] = i;
            else
                boxes[i % 16] = i;
        }
        kept = boxes;
        Serve(50);
    }

    // A lambda captures a variable on every call. Repair: make it static, and pass the variable.
    public static void Capture()
    {
        for (int i = 0; i < 1_000_000; i++)
            sink = repaired ? (Func<int, int, bool>)(static (value, limit) => value < limit) : Below(i);
        Serve(50);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Func<int, bool> Below(int limit) => value => value < limit;

    // A page is built with +=. Repair: a StringBuilder.
    public static void Concatenate()
    {
        const string line = "<tr><td>one more row of the table</td></tr>\n";
        var builder = new StringBuilder();
        string page = "";
        for (int i = 0; i < 1500; i++)
        {
            if (repaired)
                builder.Append(line);
            else
                page += line;
        }
        kept = page + builder;
        Serve(50);
    }

    // A list of known length starts empty each time. Repair: presize it, and keep it.
    public static void Regrow()
    {
        var rows = new List<long>(repaired ? 500_000 : 0);
        for (int query = 0; query < 20; query++)
        {
            rows = repaired ? rows : new List<long>();
            rows.Clear();
            for (int i = 0; i < 500_000; i++)
                rows.Add(i);
        }
    }

    static event Action News;

    class Session
    {
        readonly byte[] buffer = new byte[8 * KB];
        public void OnNews() => buffer[0]++;
    }

    // Sessions subscribe to an event and never leave. Repair: unsubscribe.
    public static void Subscribe()
    {
        for (int user = 0; user < 8000; user++)
        {
            var session = new Session();
            News += session.OnNews;
            Serve(user % 80 == 0 ? 1 : 0);
            if (repaired)
                News -= session.OnNews;
        }
        News?.Invoke();
        GC.Collect();
    }

    // Native bitmaps are never freed. Repair: free them.
    public static void Native()
    {
        var pixels = new byte[MB];
        for (int i = 0; i < 120; i++)
        {
            IntPtr bitmap = Marshal.AllocHGlobal(MB);
            Marshal.Copy(pixels, 0, bitmap, MB);
            Serve(1);
            Thread.Sleep(8);
            if (repaired)
                Marshal.FreeHGlobal(bitmap);
        }
    }

    // A cache takes nearly all that DOTNET_GCHeapHardLimit allows. Repair: give it a third.
    public static void Fill()
    {
        double limit = GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;
        int entries = (int)(Math.Min(limit, 256 * MB) * (repaired ? 0.3 : 0.83) / KB);
        kept = Enumerable.Range(0, entries).Select(_ => new byte[1000]).ToArray();
        GC.Collect();
        Serve(50);
    }

    // DOTNET_GCgen0size, which was set for a large machine, lets garbage take half of a small heap
    // limit. The repair is to lower that setting.
    public static void Litter()
    {
        Serve(130);
        GC.Collect();
    }

    // No fault: a minute of healthy work, to watch with `gcscope top`.
    public static void Steady() => Serve(50_000);
}
