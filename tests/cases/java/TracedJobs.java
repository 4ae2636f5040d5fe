// Report: apache/skywalking#5008
// Bug: A thread factory wraps each whole pool worker in a traced runnable, whose span ends only
//   with the thread. The thread's tracing context never finishes, and collects every job's span.
// Holder: CONTEXT | Tracer.CONTEXT | TracedJobs.Tracer.CONTEXT | spans | Segment.spans
//   | TracedJobs.Segment.spans
// Weight: Span | TracedJobs.Span | Tag | TracedJobs.Tag
// Cause: ThreadLocal | thread-local | thread local | worker | pool
import java.util.*;
import java.util.concurrent.*;

class TracedJobs {
    record Tag(String key, String value) {}

    record Span(String operation, long start, List<Tag> tags) {}

    static class Segment {
        final List<Span> spans = new LinkedList<>();
    }

    static class TracingContext {
        final Deque<Span> active = new ArrayDeque<>();
        final Segment segment = new Segment();
    }

    static class Tracer {
        static final ThreadLocal<TracingContext> CONTEXT =
            ThreadLocal.withInitial(TracingContext::new);
        static volatile int lastReported;

        static Span start(String operation) {
            Span span = new Span(operation, System.nanoTime(), new ArrayList<>());
            CONTEXT.get().active.push(span);
            return span;
        }

        static void stop() {
            TracingContext context = CONTEXT.get();
            context.segment.spans.add(context.active.pop());
            if (context.active.isEmpty()) {
                lastReported = context.segment.spans.size();
                CONTEXT.remove();
            }
        }
    }

    record TracedRunnable(Runnable body) implements Runnable {
        @Override
        public void run() {
            Tracer.start("async");
            try {
                body.run();
            } finally {
                Tracer.stop();
            }
        }
    }

    static final ExecutorService executor = Executors.newFixedThreadPool(4, worker -> {
        Thread thread = new Thread(Rounds.FIXED ? worker : new TracedRunnable(worker), "job");
        thread.setDaemon(true);
        return thread;
    });

    static void query() {
        Tracer.start("jdbc/execute").tags().add(new Tag("statement", Rounds.text(400)));
        Tracer.stop();
    }

    static void round() throws Exception {
        for (int i = 0; i < 4000; i++) {
            Runnable job = TracedJobs::query;
            executor.submit(Rounds.FIXED ? new TracedRunnable(job) : job).get();
        }
    }
}
