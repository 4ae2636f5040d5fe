// Report: SixLabors/ImageSharp#2889
// Bug: The shared ArrayPool keeps the buffers that were returned to it. That is no leak. The twin
//   does not pool them.
// Holder: ArrayPool | SharedArrayPool
// Cause: not a leak | no leak | reuse | returned
// Wrong: hold them weakly
// Grows: no
// Leak: no
using System.Buffers;

namespace Animations;

static class App
{
    const int FrameBytes = 500_000;

    public static void Round()
    {
        var frames = new List<byte[]>();
        for (int i = 0; i < 24; i++)
        {
            frames.Add(Rounds.Fixed ? new byte[FrameBytes]
                                    : ArrayPool<byte>.Shared.Rent(FrameBytes));
            Random.Shared.NextBytes(frames[i]);
        }
        if (!Rounds.Fixed) frames.ForEach(frame => ArrayPool<byte>.Shared.Return(frame));
    }
}
