// Report: eclipse-ee4j/glassfish#25692
// Bug: Listeners are sorted by a sequence number. To unregister one makes a wrapper with a new
//   number, which matches nothing.
// Holder: Events.ordered
// Weight: Deployment | descriptor
// Cause: listener | subscri | callback | unregister
import java.util.*;
import java.util.concurrent.ConcurrentSkipListSet;

class ServerEvents {
    static class Deployment implements EventListener {
        final String descriptor = Rounds.text(6000);
    }

    record Ranked(EventListener target, int sequence) implements Comparable<Ranked> {
        public int compareTo(Ranked other) {
            return Integer.compare(sequence, other.sequence);
        }
    }

    static class Events {
        final Set<Ranked> ordered = new ConcurrentSkipListSet<>();
        final Map<EventListener, Ranked> byIdentity = new IdentityHashMap<>();

        void register(EventListener listener) {
            Ranked ranked = new Ranked(listener, Rounds.nextId());
            ordered.add(ranked);
            if (Rounds.FIXED) byIdentity.put(listener, ranked);
        }

        void unregister(EventListener listener) {
            ordered.remove(Rounds.FIXED ? byIdentity.remove(listener)
                                        : new Ranked(listener, Rounds.nextId()));
        }
    }

    static final Events events = new Events();

    static void round() {
        for (int i = 0; i < 500; i++) {
            Deployment deployment = new Deployment();
            events.register(deployment);
            events.unregister(deployment);
        }
    }
}
