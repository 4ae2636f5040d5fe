// Fills objects with seeded values, and prints what each path from a static variable should show,
// as lines of a path, a tab and a value. It then prints "ready" and waits until its input ends.
//
//     Contents.dll SEED
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

#pragma warning disable CS0649 // Fields that stay null.

enum Colour : sbyte { Red = -3, Green = 5 }
[Flags] enum Rights : ulong { Read = 1, Write = 2, Own = 1UL << 63 }
struct Point { public short X; public string Label; public Colour Colour; }
struct Line { public byte Width; public Point From, To; }
class Ancestor { public int Inherited; }

class Sample : Ancestor
{
    public bool Flag; public char Letter; public sbyte Tiny; public ushort Small; public long Large;
    public ulong Huge; public float Single; public double Double; public nint Native;
    public decimal Price; public DateTime When; public TimeSpan Span; public Guid Id;
    public int? Some, None;
    public string Text, Missing;
    public Colour Colour, Unnamed; public Rights Rights;
    public object BoxedNumber, BoxedColour, BoxedPoint;
    public Line Line; public Line[] Lines; public int[] Numbers; public long[,] Grid;
    public StringBuilder Builder;
    public Action Bound, Both; public Func<int, int> Static, NeverCalled;
    public string Property { get; set; }

    [MethodImpl(MethodImplOptions.NoInlining)] public void OnTick() => Inherited++;
    [MethodImpl(MethodImplOptions.NoInlining)] public void OnTock() => Inherited--;
    [MethodImpl(MethodImplOptions.NoInlining)] public static int Twice(int n) => 2 * n;
    [MethodImpl(MethodImplOptions.NoInlining)] public static int Thrice(int n) => 3 * n;
}

// These three are broken on purpose, as in a damaged dump.
class Broken
{
    public List<int> TooLong = new() { 1, 2 };
    public ConcurrentStack<int> Circle = new(new[] { 1, 2, 3 });
    public StringBuilder Endless = new StringBuilder(4).Append("abcd").Append("efgh");

    static System.Reflection.FieldInfo Field(object owner, string name) =>
        owner.GetType().GetField(name, (System.Reflection.BindingFlags)36);

    public Broken()
    {
        Field(TooLong, "_size").SetValue(TooLong, 1 << 30);
        object head = Field(Circle, "_head").GetValue(Circle);
        Field(head, "_next").SetValue(head, head);
        Field(Endless, "m_ChunkPrevious").SetValue(Endless, Endless);
    }
}

class Damage { public static Broken Broken; }
static class Catalog { public static List<byte[]> _cache = new(); }
static class Billing { public static List<byte[]> _cache = new(); }

static class Waits
{
    public static readonly TaskCompletionSource Never = new(), Soon = new();
    public static readonly List<Task> Kept = new();
    public static async Task Poll() => await Never.Task;
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public static async ValueTask Pooled(Task first) => await first;
    public static async Task<int> Fetch(Task first)
    {
        var buffer = new byte[10_000];
        await first;
        return buffer.Length;
    }
}

static class Contents
{
    static Sample sample;
    static int count;
    static Point origin;
    [ThreadStatic] static string perThread;
    static List<string> list = new();
    static Queue<int> queue = new();
    static LinkedList<int> linked = new();
    static HashSet<string> set = new();
    static SortedSet<int> sortedSet = new();
    static Dictionary<string, int> dictionary = new();
    static Dictionary<Colour, Point> points = new();
    static SortedDictionary<int, string> sorted = new();
    static SortedList<int, string> sortedList = new();
    static ConcurrentDictionary<int, string> concurrent = new();
    static ConcurrentQueue<int> concurrentQueue = new(), ring = new(), frozen = new();
    static ConcurrentStack<int> concurrentStack = new();
    static ConcurrentBag<int> bag = new();
    static BlockingCollection<int> blocking = new();

    static Stack<int> stack = new();
    static PriorityQueue<string, int> byPriority = new();
    static object arrayList, collection, readOnlyList, readOnlyMap;

    static void Say(string path, object value) => Console.WriteLine($"{path}\t{value}");

    static void SayAll<T>(string name, IEnumerable<T> items)
    {
        int index = 0;
        foreach (T item in items)
            Say($"{name}/[{index++}]", item);
        Say(name, $"{index} elements");
    }

    static void SayEntries(string name, IDictionary map)
    {
        foreach (DictionaryEntry entry in map)
            Say($"{name}/{entry.Key}", entry.Value);
        Say(name, $"{map.Count} entries");
    }

    static void FillSample(Random random)
    {
        var point = new Point { X = (short)-random.Next(999), Label = "p" + random.Next(), Colour = Colour.Red };
        var s = sample = new Sample
        {
            Inherited = random.Next(), Flag = true, Letter = 'ж', Tiny = -100, Small = 65000,
            Large = -random.NextInt64(1L << 50), Huge = ulong.MaxValue - 1, Single = 0.1f, Double = -2.5,
            Native = -7, Price = -random.Next() / 1000m * 123456789012m, Some = random.Next(),
            When = new DateTime(2020, 2, 29, 1, 2, 3, DateTimeKind.Utc).AddTicks(random.Next()),
            Span = -new TimeSpan(2, 3, 4, 5, 678), Id = new Guid(random.Next(), 2, 3, 4, 5, 6, 7, 8, 9, 10, 255),
            Text = "secret-é😀" + random.Next(), Property = "p" + random.Next(),
            Colour = Colour.Red, Unnamed = (Colour)9, Rights = Rights.Read | Rights.Own,
            BoxedNumber = random.Next(), BoxedColour = Colour.Green, BoxedPoint = point,
            Line = new Line { Width = 200, To = point }, Lines = new Line[3],
            Numbers = new[] { random.Next(), -1 }, Grid = new long[2, 3],
            Builder = new StringBuilder(), Static = Sample.Twice, NeverCalled = Sample.Thrice,
        };
        s.Lines[2].From = point;
        s.Grid[1, 2] = random.Next();
        for (int i = 0; i < 50; i++)
            s.Builder.Append(random.Next()).Append("😀");
        s.Bound = s.OnTick;
        s.Both = s.Bound + s.OnTock;
        s.Both();
        s.Static(1);

        foreach (string name in "Inherited Letter Tiny Small Large Huge Single Double Native Price Id Some None Text Missing Colour Unnamed Rights BoxedNumber BoxedColour Builder".Split())
            Say("sample/" + name, typeof(Sample).GetField(name).GetValue(s));
        Say("sample/Flag", "true");
        Say("sample/When", s.When.ToString("o"));
        Say("sample/Span", s.Span);
        Say("sample/Property", s.Property);
        foreach (string path in new[] { "sample/BoxedPoint", "sample/Line/To", "sample/Lines/[2]/From", "origin" })
        {
            Say(path + "/X", point.X);
            Say(path + "/Label", point.Label);
            Say(path + "/Colour", point.Colour);
        }
        Say("sample/Line/Width", s.Line.Width);
        SayAll("sample/Numbers", s.Numbers);
        SayAll("sample/Grid", s.Grid.Cast<long>());
        Say("sample/Bound/Method", "Sample.OnTick");
        Say("sample/Static/Method", "Sample.Twice");
        Say("sample/NeverCalled/Method", "Sample.Thrice");
        Say("sample/Both/Delegates", "2 elements");
        Say("sample/Both/Delegates/[1]/Method", "Sample.OnTock");
        points[Colour.Green] = origin = point;
        Say("points/Green/Label", point.Label);
    }

    // Entries are removed too, so that there are free slots and rings that have wrapped round.
    static void FillCollections(Random random)
    {
        for (int i = 0; i < 300; i++)
        {
            int n = random.Next(200);
            list.Add("s" + n); queue.Enqueue(n); linked.AddFirst(n); set.Add("s" + n); sortedSet.Add(n);
            dictionary["k" + n] = i; sorted[n] = sortedList[n] = concurrent[n] = "v" + i;
            concurrentQueue.Enqueue(n); concurrentStack.Push(n); bag.Add(n); blocking.Add(n); ring.Enqueue(n);
            frozen.Enqueue(n);
            if (i == 100)
                frozen.ToArray(); // closes the queue's segments to further items
            if (i > 20)
                ring.TryDequeue(out _);
            if (i % 3 != 2)
                continue;
            n = random.Next(200);
            list.RemoveAt(0); queue.Dequeue(); set.Remove("s" + n); dictionary.Remove("k" + n);
            sorted.Remove(n); concurrent.TryRemove(n, out _); concurrentQueue.TryDequeue(out _);
            concurrentStack.TryPop(out _); bag.TryTake(out _); blocking.Take();
        }
        SayAll("list", list); SayAll("queue", queue); SayAll("linked", linked); SayAll("set", set);
        SayAll("sortedSet", sortedSet); SayAll("concurrentQueue", concurrentQueue); SayAll("ring", ring);
        SayAll("frozen", frozen); SayAll("concurrentStack", concurrentStack); SayAll("bag", bag.Reverse());
        SayAll("blocking", blocking);
        SayAll("stack", (stack = new(queue)).Reverse());
        byPriority.Enqueue("only", 1);
        Say("byPriority/[0]/Item1", "only");
        (arrayList, collection) = (new ArrayList(list), new System.Collections.ObjectModel.Collection<string>(list));
        (readOnlyList, readOnlyMap) = (list.AsReadOnly(), dictionary.AsReadOnly());
        SayAll("arrayList", list); SayAll("collection", list); SayAll("readOnlyList", list);
        SayEntries("readOnlyMap", dictionary);
        SayEntries("dictionary", dictionary); SayEntries("sorted", sorted);
        SayEntries("sortedList", sortedList); SayEntries("concurrent", concurrent);
    }

    static void Main(string[] args)
    {
        var random = new Random(int.Parse(args[0]));
        FillSample(random);
        FillCollections(random);
        Say("count", count = random.Next());
        Say($"perThread (thread {Environment.ProcessId})", perThread = "t" + random.Next());
        Damage.Broken = new Broken();
        for (int i = 0; i < 2300; i++)
            (i < 300 ? Catalog._cache : Billing._cache).Add(new byte[1000]);
        for (int i = 0; i < 47; i++)
            Waits.Kept.Add(i < 7 ? Waits.Poll() : Waits.Fetch(i < 37 ? Waits.Never.Task : Waits.Soon.Task));
        for (int i = 0; i < 9; i++)
            Waits.Kept.Add(Waits.Pooled(i < 5 ? Waits.Never.Task : Waits.Soon.Task).AsTask());
        Waits.Soon.SetResult();
        Task.WaitAll(Waits.Kept[37..47].Concat(Waits.Kept[52..]).ToArray());
        Console.WriteLine("ready");
        Console.OpenStandardInput().ReadByte();
    }
}
