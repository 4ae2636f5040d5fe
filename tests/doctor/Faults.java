// Writes before.hprof, commits every fault that a Java dump can show, and writes after.hprof.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

public class Faults {
    static class Stuck {
        @SuppressWarnings("deprecation")
        protected void finalize() throws InterruptedException {
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static class Ledger {
        List<Long> amounts = new ArrayList<>();
    }

    static Ledger ledger = new Ledger();
    static List<String> names = new ArrayList<>();
    static Faults[][] links = new Faults[3000][];

    public static void main(String[] args) throws Exception {
        var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        vm.dumpHeap("before.hprof", true);
        for (long i = 0; i < 200_000; i++)
            ledger.amounts.add(1000 + i);
        for (int i = 0; i < 3000; i++) {
            new Stuck();
            names.add("name".repeat(500));
            java.util.Arrays.fill(links[i] = new Faults[1200], new Faults());
        }
        System.gc();
        vm.dumpHeap("after.hprof", true);
    }
}
