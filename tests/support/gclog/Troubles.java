import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Random;

/** Troubles MODE: one way to give a collector trouble for each mode, and one way to give none. */
public class Troubles {
    static final int MB = 1 << 20;
    static final Random random = new Random(1);
    static final List<Object> kept = new LinkedList<>();
    static volatile Object sink;
    static volatile long sum;

    static Object[] table(int megabytes) {
        Object[] table = new Object[megabytes * MB / 1024];
        for (int i = 0; i < table.length; i++) table[i] = new byte[1004];
        kept.add(table);
        return table;
    }

    static void litter(int kilobytes) {
        for (int i = 0; i < kilobytes; i++) sink = new byte[1008];
    }

    /** Each round makes a megabyte of garbage, replaces some entries of the table, and rests. */
    static void serve(Object[] table, int rounds, int replaced, int restMs) throws Exception {
        for (int round = 0; round < rounds; round++) {
            litter(1024);
            for (int i = 0; i < replaced; i++) table[random.nextInt(table.length)] = new byte[1004];
            if (restMs > 0) Thread.sleep(restMs);
        }
    }

    static void allocateArrays(int liveMegabytes, int bytes, int rounds, int restMs) throws Exception {
        table(liveMegabytes);
        for (int round = 0; round < rounds; round++) {
            sink = new byte[bytes];
            sink = null;
            Thread.sleep(restMs);
        }
    }

    static void leak(int rounds, int kilobytes, int restMs) throws Exception {
        for (int round = 0; round < rounds; round++) {
            litter(1024);
            for (int i = 0; i < kilobytes * 8; i++) kept.add(new byte[88]);
            if (restMs > 0) Thread.sleep(restMs);
        }
    }

    /** Requests stay in a queue for longer than a small eden takes to fill. */
    static void queue() throws Exception {
        Object[] ring = new Object[60000];
        for (int i = 0; i < 5000000; i++) {
            ring[i % ring.length] = new byte[104];
            if (i % 10000 == 0) Thread.sleep(1);
        }
    }

    /** Most of the time little survives, and then suddenly all does. */
    static void bursts() throws Exception {
        Object[] table = table(8);
        for (int burst = 0; burst < 8; burst++) {
            serve(table, 260, 0, 0);
            List<Object> batch = new ArrayList<>();
            for (int i = 0; i < 240000; i++) batch.add(new byte[104]);
            sink = batch;
            Thread.sleep(60);
        }
    }

    static class Plugin {}

    static class Loader extends ClassLoader {
        Class<?> define(byte[] code, int size) {
            return defineClass(null, code, 0, size);
        }
    }

    static void loadClasses() throws Exception {
        byte[] code = new byte[4096];
        int size;
        try (InputStream in = Troubles.class.getResourceAsStream("Troubles$Plugin.class")) {
            size = in.read(code);
        }
        for (int i = 0; i < 300000; i++) kept.add(new Object());
        for (int i = 0; i < 40000; i++) kept.add(new Loader().define(code, size));
    }

    static long spin(int count) {
        long value = 1;
        for (int i = 0; i < count; i++) value = value * 31 + (value >>> 7) + i;
        return value;
    }

    static void spinWhileCollecting() throws Exception {
        for (int i = 0; i < 3000; i++) sum += spin(10000);
        Thread.sleep(300);
        Thread spinner = new Thread(() -> {
            while (true) sum += spin(250000000);
        });
        spinner.setDaemon(true);
        spinner.start();
        serve(table(1), 90, 0, 1);
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "healthy": serve(table(8), 700, 4, 2); break;
            case "humongous": allocateArrays(60, 700 * 1024, 600, 1); break;
            case "huge": allocateArrays(44, 16 * MB, 100, 10); break;
            case "leak": leak(Integer.MAX_VALUE, 100, 0); break;
            case "slow-leak": leak(900, 48, 2); break;
            case "crowded": serve(table(48), 500, 100, 0); break;
            case "queue": queue(); break;
            case "bursts": bursts(); break;
            case "rush": serve(table(12), 1000, 20, 1); break;
            case "classes": loadClasses(); break;
            case "spin": spinWhileCollecting(); break;
            case "forced":
                for (int i = 0; i < 200000; i++) kept.add(new Object());
                for (int i = 0; i < 12; i++) {
                    serve(null, 10, 0, 5);
                    System.gc();
                }
                break;
            case "buffers":
                for (int i = 0; i < 140; i++) {
                    sink = ByteBuffer.allocateDirect(MB);
                    Thread.sleep(50);
                }
                break;
            default: throw new IllegalArgumentException(arguments[0]);
        }
    }
}
