// Writes before.hprof, commits every fault that a Java dump can show, and writes after.hprof.
// In between, loaded.hprof has a large catalog, and leaked.hprof a smaller leak beside it.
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

    static class Product {
        byte[] picture = new byte[1000];

        Product() {
            java.util.concurrent.ThreadLocalRandom.current().nextBytes(picture);
        }
    }

    static ThreadLocal<List<Product>> recent = ThreadLocal.withInitial(ArrayList::new);
    static List<Product> catalog = new ArrayList<>();
    static Ledger ledger = new Ledger();
    static List<String> names = new ArrayList<>();
    static Faults[][] links = new Faults[3000][];

    public static void main(String[] args) throws Exception {
        var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        vm.dumpHeap("before.hprof", true);
        for (int i = 0; i < 8000; i++)
            catalog.add(new Product());
        vm.dumpHeap("loaded.hprof", true);
        for (int i = 0; i < 2000; i++)
            recent.get().add(new Product());
        vm.dumpHeap("leaked.hprof", true);
        catalog.clear();
        recent.remove();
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
