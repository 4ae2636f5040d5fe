// Port of workloads/trees.c.
using System;

sealed class Node { public Node Left, Right; }

static class Trees
{
    const int MinDepth = 4, MaxDepth = 19;
    static Node longLived;

    static Node Build(int depth)
    {
        var node = new Node();
        if (depth > 0)
        {
            node.Left = Build(depth - 1);
            node.Right = Build(depth - 1);
        }
        return node;
    }

    static ulong Count(Node node) => node.Left != null ? 1 + Count(node.Left) + Count(node.Right) : 1;

    // A frame of its own, so that unoptimised code in Main does not keep the tree alive.
    static ulong BuildAndCount(int depth) => Count(Build(depth));

    static void Main()
    {
        ulong checksum = BuildAndCount(MaxDepth + 1);
        longLived = Build(MaxDepth);
        for (int depth = MinDepth; depth <= MaxDepth; depth += 3)
        {
            int trees = 1 << (MaxDepth - depth + MinDepth);
            for (int i = 0; i < trees; i++)
                checksum = checksum * 31 + BuildAndCount(depth);
        }
        checksum = checksum * 31 + Count(longLived);
        Console.WriteLine($"trees {checksum:x16}");
    }
}
