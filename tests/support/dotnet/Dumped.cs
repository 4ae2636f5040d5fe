// The program whose core dumps the tests read. Each class named In... is held in just one way,
// which its name tells. It prints "ready" and then waits until its input ends.
//
//     Dumped.dll CUSTOMERS [collecting | spinning | pinning]
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

#pragma warning disable CS0414, CS0649 // Fields that only take up room.

class InStatic { }
class InGenericStatic { }
class InStaticStruct { }
class InThreadStatic { }
class InGenericThreadStatic { }
class InLocal { }
class InInteriorPointer { public long A, B; }
class InStrongHandle { }
class InThreadsHandle { }
class InWeakHandle { }
class InDependentHandle { }
class InDeadDependentHandle { }
class InNestedStruct { }
class InStructArray { }
class InPairArray { }
class InGrid { }
class InProperty { }
class InBaseClass { }
class InPluginStatic { }
class InRunningMethod { public long Turns; }
class InFinalizerQueue { ~InFinalizerQueue() { } }
class Garbage { }
class Key { }

class Blocker
{
    public static readonly ManualResetEventSlim Entered = new();
    ~Blocker()
    {
        Entered.Set();
        Thread.Sleep(Timeout.Infinite);
    }
}

struct Inner { public long Before; public object Held; }
struct Outer { public int Before; public Inner Inner; public string After; }
class Base { protected object inherited = new InBaseClass(); }
class Holder : Base
{
    public Outer Outer;
    public Outer[] Outers = new Outer[5];
    public KeyValuePair<string, object>[] Pairs = { default, new("key", new InPairArray()) };
    public object[,] Grid = new object[3, 4];
    public object Property { get; set; }
}

class Customer { public string Name; public Account Account; public Customer Referrer; }
class Account { public Customer Owner; public long Balance; }

static class Cache<T>
{
    public static object Shared;
    [ThreadStatic] public static object Own;
}

// A second copy of this assembly is loaded as a plugin, which can be unloaded.
public class Plugin
{
    static object state;
    public Plugin() { state = new InPluginStatic(); }
}

class PluginContext() : AssemblyLoadContext("plugin", isCollectible: true) { }

static class Dumped
{
    static object kept, plugin, pluginType, sink;
    static Inner boxed;
    static Holder holder;
    static Key key;
    static Customer[] customers;
    static byte[][] large;
    static float[] onPinnedHeap;
    static readonly Dictionary<string, Customer> byName = new();
    static readonly ConditionalWeakTable<Key, object> attachments = new();
    [ThreadStatic] static object perThread;
    static readonly ManualResetEventSlim parked = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fill(int count)
    {
        kept = new InStatic();
        Cache<Key>.Shared = new InGenericStatic();
        boxed.Held = new InStaticStruct();
        holder = new Holder { Property = new InProperty() };
        holder.Outer.Inner.Held = new InNestedStruct();
        holder.Outers[3].Inner.Held = new InStructArray();
        holder.Grid[2, 1] = new InGrid();
        GCHandle.Alloc(new InStrongHandle());
        GCHandle.Alloc(new ushort[1234], GCHandleType.Pinned);
        attachments.Add(key = new Key(), new InDependentHandle());
        onPinnedHeap = GC.AllocateArray<float>(1000, pinned: true);

        large = new byte[20][];
        for (int i = 0; i < large.Length; i++)
            Array.Fill(large[i] = new byte[100_000], (byte)7);
        for (int i = 0; i < large.Length; i += 2)
            large[i] = null;

        customers = new Customer[count];
        var random = new Random(1);
        for (int i = 0; i < count; i++)
        {
            var customer = customers[i] = new Customer { Name = "secret-" + i % 100 };
            customer.Account = new Account { Owner = customer, Balance = i };
            customer.Referrer = customers[random.Next(i + 1)];
            byName[customer.Name] = customer;
        }
    }

    // The context cannot finish unloading, because one of its objects is still held.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LoadPlugin()
    {
        var context = new PluginContext();
        plugin = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location).CreateInstance("Plugin");
        context.Unload();

        // Here only a type is held, and it has neither objects nor statics.
        context = new PluginContext();
        pluginType = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location).GetType("Key");
        context.Unload();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Drop<T>(int count) where T : new()
    {
        for (int i = 0; i < count; i++)
            sink = new T();
        sink = null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void DropWeaklyHeld()
    {
        GCHandle.Alloc(new InWeakHandle(), GCHandleType.Weak);
        _ = new System.Runtime.DependentHandle(new Key(), new InDeadDependentHandle());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref long MakeInteriorPointer()
    {
        perThread = new InThreadStatic();
        Cache<Key>.Own = new InGenericThreadStatic();
        return ref new InInteriorPointer().B;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Park()
    {
        var local = new InLocal();
        ref long inside = ref MakeInteriorPointer();
        parked.Set();
        Thread.Sleep(Timeout.Infinite);
        inside++;
        GC.KeepAlive(local);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Spin()
    {
        var running = new InRunningMethod();
        Console.WriteLine("spinning");
        for (; ; running.Turns++)
            Touch(running);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Touch(InRunningMethod running) => running.Turns++;

    [DllImport("libc")]
    static extern int sched_getaffinity(int thread, nint size, ulong[] processors);

    [DllImport("libc")]
    static extern int sched_setaffinity(int thread, nint size, ulong[] processors);

    // The server collector puts a handle into the table of the processor that the thread runs on.
    static void MakeHandleOnEachProcessor()
    {
        var allowed = new ulong[16];
        sched_getaffinity(0, 8 * allowed.Length, allowed);
        for (int i = 0; i < 64 * allowed.Length; i++)
        {
            var only = new ulong[allowed.Length];
            only[i / 64] = allowed[i / 64] & 1UL << i % 64;
            if (only[i / 64] == 0)
                continue;
            var thread = new Thread(() =>
            {
                sched_setaffinity(0, 8 * only.Length, only);
                GCHandle.Alloc(new InThreadsHandle());
            });
            thread.Start();
            thread.Join();
        }
    }

    // Buffers are pinned among requests that then go.
    static void Pin()
    {
        var requests = new List<byte[]>();
        for (int i = 0; i < 30_000; i++)
        {
            requests.Add(new byte[1000]);
            if (i % 200 == 0)
                GCHandle.Alloc(new short[256], GCHandleType.Pinned);
        }
        requests.Clear();
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        Console.WriteLine("pinned");
    }

    static void Collect()
    {
        while (true)
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
    }

    static void Start(string name, ThreadStart work) =>
        new Thread(work) { Name = name, IsBackground = true }.Start();

    static void Main(string[] args)
    {
        Fill(int.Parse(args[0]));
        LoadPlugin();
        MakeHandleOnEachProcessor();
        Start("parked worker", Park);
        parked.Wait();
        Drop<Blocker>(1);
        GC.Collect();
        Blocker.Entered.Wait();
        Drop<InFinalizerQueue>(3000);
        GC.Collect();
        Drop<Garbage>(77);
        DropWeaklyHeld();
        Console.WriteLine("ready");
        if (args.Length > 1)
            Start(args[1], args[1] == "collecting" ? Collect : args[1] == "spinning" ? Spin : Pin);
        Console.OpenStandardInput().ReadByte();
    }
}
