// Report: ehcache/ehcache3#2868
// Bug: To read into a heap buffer, the JDK borrows a direct buffer of the same size, and caches it
//   in the thread. Each thread of a growing pool so keeps 8 MB outside the heap.
// Holder: DiskTier.readers | BufferCache | Util.bufferCache | disk-reader
// Cause: direct buffer | outside the heap | off-heap | maxCachedBufferSize
// Innocent: DiskTier.store
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.concurrent.*;

class DiskTier {
    static final ExecutorService readers =
            Executors.newFixedThreadPool(12, task -> new Thread(task, "disk-reader"));
    static FileChannel store;

    static int readValue() throws IOException {
        ByteBuffer value = ByteBuffer.allocate(8 << 20);
        int chunk = Rounds.FIXED ? 16 << 10 : value.capacity();
        while (value.position() < value.capacity()) {
            value.limit(Math.min(value.position() + chunk, value.capacity()));
            if (store.read(value, value.position()) < 0) break;
        }
        return value.position();
    }

    static void round() throws Exception {
        if (store == null) store = FileChannel.open(Files.write(Path.of("store"), new byte[100]));
        for (int i = 0; i < 4; i++) readers.submit(DiskTier::readValue).get();
    }
}
