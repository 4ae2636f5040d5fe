// Port of workloads/lru.c.
using System;

sealed class Entry
{
    public Entry Chain, Newer, Older;
    public ulong[] Value;
    public ulong Key;
}

static class Lru
{
    const int Capacity = 500000, BucketBits = 20, Requests = 3500000;
    const ulong HotKeys = 100000, AllKeys = 20000000;

    static readonly Entry[] buckets = new Entry[1 << BucketBits];
    static readonly Entry ring = new Entry();
    static int population;
    static ulong state = 88172645463325252;

    static ulong NextRandom()
    {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        return state;
    }

    static int BucketOf(ulong key) => (int)(key * 0x9e3779b97f4a7c15 >> (64 - BucketBits));
    static int ValueWords(ulong key) => (int)(8 + key % 73);

    static void Unlink(Entry entry)
    {
        Entry newer = entry.Newer, older = entry.Older;
        newer.Older = older;
        older.Newer = newer;
    }

    static void MakeNewest(Entry entry)
    {
        Entry newest = ring.Older;
        entry.Older = newest;
        entry.Newer = ring;
        newest.Newer = entry;
        ring.Older = entry;
    }

    static void EvictOldest()
    {
        Entry victim = ring.Newer;
        int bucket = BucketOf(victim.Key);
        Entry before = buckets[bucket];
        if (before == victim)
        {
            buckets[bucket] = victim.Chain;
        }
        else
        {
            while (before.Chain != victim)
                before = before.Chain;
            before.Chain = victim.Chain;
        }
        Unlink(victim);
        victim.Newer = null;
        victim.Chain = null;
        population--;
    }

    static Entry Get(ulong key)
    {
        int bucket = BucketOf(key);
        Entry entry = buckets[bucket];
        while (entry != null && entry.Key != key)
            entry = entry.Chain;
        if (entry != null)
        {
            Unlink(entry);
        }
        else
        {
            if (population == Capacity)
                EvictOldest();
            var value = new ulong[ValueWords(key)];
            for (int i = 0; i < value.Length; i++)
                value[i] = key + (ulong)i;
            entry = new Entry { Key = key, Value = value, Chain = buckets[bucket] };
            buckets[bucket] = entry;
            population++;
        }
        MakeNewest(entry);
        return entry;
    }

    static void Main()
    {
        ring.Newer = ring.Older = ring;
        ulong checksum = 0;
        for (int i = 0; i < Requests; i++)
        {
            ulong random = NextRandom();
            ulong key = (random >> 8) % (random % 4 == 0 ? HotKeys : AllKeys);
            checksum = checksum * 31 + Get(key).Value[ValueWords(key) - 1];
        }
        for (Entry entry = ring.Newer; entry != ring; entry = entry.Newer)
            checksum = checksum * 31 + entry.Value[0];
        Console.WriteLine($"lru {checksum:x16}");
    }
}
