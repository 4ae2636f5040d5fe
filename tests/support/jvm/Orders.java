import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** The subject of the tests of Flight Recorder files and of live JVMs. Each argument is a step. */
public class Orders {
    static final class Order {
        final byte[] invoice = new byte[2000];
    }

    static final class Ledger {
        final List<Order> entries = new ArrayList<>();
    }

    static final Ledger ledger = new Ledger();
    static final Object[] recent = new Object[4096];
    static final SplittableRandom random = new SplittableRandom(1);
    static int turn;

    // Of the bytes that churn() allocates, these two take three quarters and one quarter.
    static long[] quote() { return new long[94]; }
    static char[] label() { return new char[120]; }

    static void churn(long megabytes) {
        for (long i = 0; i < megabytes * 2048; i++)
            recent[turn++ & 4095] = random.nextBoolean() ? quote() : label();
    }

    static void leak(long megabytes) {
        for (long i = 0; i < megabytes * 512; i++)
            ledger.entries.add(new Order());
    }

    // Churns at an easy pace until there is a line of input, or no more input.
    static void serve() throws IOException, InterruptedException {
        Thread reader = new Thread(Orders::awaitLine);
        reader.start();
        while (reader.isAlive()) {
            churn(2);
            Thread.sleep(10);
        }
    }

    static void awaitLine() {
        try {
            for (int c = 0; c >= 0 && c != '\n';)
                c = System.in.read();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] steps) throws IOException, InterruptedException {
        for (String step : steps) {
            String[] parts = step.split("=");
            int amount = parts.length > 1 ? Integer.parseInt(parts[1]) : 0;
            switch (parts[0]) {
                case "churn": churn(amount); break;
                case "leak": leak(amount); break;
                case "gc": System.gc(); break;
                case "serve": serve(); break;
                case "wait": awaitLine(); break;
                case "sleep": Thread.sleep(amount); break;
                case "exit": System.exit(amount); break;
                case "halt": Runtime.getRuntime().halt(amount); break;
                default: System.out.println(step);
            }
        }
    }
}
