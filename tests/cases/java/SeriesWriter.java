// Report: apache/horaedb-client-java#50
// Bug: A timer's name is built from the whole method descriptor, whose text has identity hashes
//   of marshallers that are made for each call. So each call registers a timer under a new name.
// Holder: metrics | MetricRegistry.metrics | SeriesWriter.MetricRegistry.metrics | registry
//   | SeriesWriter.registry
// Weight: Timer | SeriesWriter.Timer | Reservoir | SeriesWriter.Reservoir | long[] | req_rt
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

class SeriesWriter {
    static class Marshaller {
        byte[] encode(String message) {
            return message.getBytes();
        }
    }

    record MethodDescriptor(String fullName, Marshaller requests, Marshaller responses) {}

    static class Reservoir {
        final long[] samples = new long[64];
        int next;

        void add(long value) {
            samples[next++ % samples.length] = value;
        }
    }

    static class Timer {
        final LongAdder count = new LongAdder();
        final Reservoir reservoir = new Reservoir();

        void update(long nanos) {
            count.increment();
            reservoir.add(nanos);
        }
    }

    static class MetricRegistry {
        final Map<String, Timer> metrics = new ConcurrentHashMap<>();

        Timer timer(String prefix, Object subject) {
            return metrics.computeIfAbsent(prefix + "_" + subject, name -> new Timer());
        }
    }

    static final MetricRegistry registry = new MetricRegistry();

    static class RpcClient {
        void invoke(String methodName, String message) {
            var method = new MethodDescriptor(methodName, new Marshaller(), new Marshaller());
            long start = System.nanoTime();
            method.requests().encode(message);
            Timer timer = registry.timer("req_rt", Rounds.FIXED ? method.fullName() : method);
            timer.update(System.nanoTime() - start);
        }
    }

    static final RpcClient client = new RpcClient();

    static void round() {
        for (int i = 0; i < 2800; i++) client.invoke("storage.Storage/Write", Rounds.text(80));
    }
}
