// Report: apache/spark#34846
// Bug: A page is exactly the size of a G1 region. With its header it needs two, and wastes one.
// Holder: Sorter.pages
// Cause: region | humongous
// Grows: no
// Options: -Xmx64m -XX:G1HeapRegionSize=1m
import java.util.*;

class SortPages {
    static final int PAGE_BYTES = 1 << 20;
    static final int ARRAY_HEADER_BYTES = 16;

    static class Sorter {
        final List<byte[]> pages = new ArrayList<>();

        void sort(int pageCount) {
            pages.clear();
            int size = Rounds.FIXED ? PAGE_BYTES - ARRAY_HEADER_BYTES : PAGE_BYTES;
            for (int i = 0; i < pageCount; i++) pages.add(Rounds.bytes(size));
        }
    }

    static final Sorter sorter = new Sorter();

    static void round() {
        sorter.sort(6);
    }
}
