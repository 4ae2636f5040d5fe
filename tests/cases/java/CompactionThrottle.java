// Report: apache/accumulo#1924
// Bug: The factory keeps limiters in a WeakHashMap keyed by name, but each limiter has that same
//   name in a field. The value keeps its own key alive, so no entry is ever cleared.
// Holder: activeLimiters | LimiterFactory | CompactionThrottle.LimiterFactory
// Weight: SharedLimiter | CompactionThrottle.SharedLimiter
// Cause: own key | its key | their key | to the key | WeakReference | weak key
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.function.LongSupplier;

class CompactionThrottle {
    static class TokenBucket {
        final long[] permitsBySecond = new long[240];
        long rate;

        void acquire(long permits) {
            permitsBySecond[(int) (System.nanoTime() & 127)] += permits;
        }
    }

    static class SharedLimiter {
        final String name;
        final LongSupplier rateProvider;
        final TokenBucket bucket = new TokenBucket();

        SharedLimiter(String name, LongSupplier rateProvider) {
            this.name = name;
            this.rateProvider = rateProvider;
        }

        void update() {
            bucket.rate = rateProvider.getAsLong();
        }
    }

    static class LimiterFactory {
        static final LimiterFactory INSTANCE = new LimiterFactory();
        final WeakHashMap<String, Object> activeLimiters = new WeakHashMap<>();

        static SharedLimiter unwrap(Object value) {
            return (SharedLimiter) (value instanceof WeakReference<?> weak ? weak.get() : value);
        }

        synchronized SharedLimiter create(String name, LongSupplier rate) {
            SharedLimiter limiter = unwrap(activeLimiters.get(name));
            if (limiter == null) {
                limiter = new SharedLimiter(name, rate);
                activeLimiters.put(name, Rounds.FIXED ? new WeakReference<>(limiter) : limiter);
            }
            return limiter;
        }

        synchronized void updateAll() {
            for (Object value : activeLimiters.values()) {
                SharedLimiter limiter = unwrap(value);
                if (limiter != null) limiter.update();
            }
        }
    }

    record TableSettings(String table, long bytesPerSecond) {}

    static void round() {
        for (int i = 0; i < 1400; i++) {
            var settings = new TableSettings(Rounds.text(16), 1 << 20);
            var limiter = LimiterFactory.INSTANCE.create(settings.table() + "_read", settings::bytesPerSecond);
            limiter.bucket.acquire(4096);
        }
        LimiterFactory.INSTANCE.updateAll();
    }
}
