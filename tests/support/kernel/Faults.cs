// Full collections of a growing list. Prints the page faults around each.
using System;
using System.Runtime.InteropServices;

class Faults
{
    record Node(Node Next, long A, long B, long C, long D);

    [DllImport("libc")]
    static extern int getrusage(int who, long[] usage);

    [DllImport("libc")]
    static extern int prctl(int option, long a, long b, long c, long d);

    static readonly long[] usage = new long[18];

    static long Count()
    {
        getrusage(0, usage);
        return usage[8] + usage[9];
    }

    static void Main()
    {
        const int DisableHugePages = 41;
        prctl(DisableHugePages, 1, 0, 0, 0);
        Node list = null;
        for (int round = 0; round < 8; round++)
        {
            for (int i = 0; i < 200_000; i++)
                list = new Node(list, 0, 0, 0, 0);
            long before = Count();
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            Console.WriteLine(Count() - before);
        }
        GC.KeepAlive(list);
    }
}
