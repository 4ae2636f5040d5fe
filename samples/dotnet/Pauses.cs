// An image service that stalls. Each request takes a new 300 KB buffer. Arrays of 85,000 bytes or
// more go to the large object heap, which only a full collection frees, and each of those has to
// mark the whole catalogue.
//
//     gcscope record -o pauses.gcs -- dotnet Pauses.dll
//     gcscope report pauses.gcs
//     gcscope doctor pauses.gcs
//
// With the argument "fixed" it rents its buffers from a pool, and the full collections stop.
using System;
using System.Buffers;
using System.Collections.Generic;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;

record Picture(int Id, string Title);

static class Pauses
{
    const int BufferBytes = 300_000;
    static readonly Dictionary<int, Picture> catalogue = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Render(Picture picture, bool pooled)
    {
        byte[] pixels = pooled ? ArrayPool<byte>.Shared.Rent(BufferBytes) : new byte[BufferBytes];
        Array.Fill(pixels, (byte)picture.Id, 0, BufferBytes);
        int checksum = pixels[picture.Title.Length];
        if (pooled)
            ArrayPool<byte>.Shared.Return(pixels);
        return checksum;
    }

    static void Main(string[] arguments)
    {
        // Without background collections, the whole of a full one is a pause.
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        for (int id = 0; id < 200_000; id++)
            catalogue[id] = new Picture(id, $"picture {id}");

        bool pooled = arguments.Contains("fixed");
        long checksum = 0;
        for (int request = 0; request < 3_000; request++)
            checksum += Render(catalogue[request], pooled);
        Console.WriteLine($"checksum {checksum}; {GC.CollectionCount(2)} full collections");
    }
}
