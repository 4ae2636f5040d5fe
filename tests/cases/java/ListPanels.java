// Report: glazedlists/glazedlists#532
// Bug: A panel's dispose() does not remove the listener that it added to a long-lived list.
// Holder: EventList.listeners
// Weight: Panel | rendering
// Cause: listener | subscri | callback | unregister
import java.util.*;
import java.util.concurrent.CopyOnWriteArrayList;

class ListPanels {
    interface ListListener {
        void listChanged();
    }

    static class EventList {
        final List<ListListener> listeners = new CopyOnWriteArrayList<>();
    }

    static class Panel {
        final ListListener onChange = this::render;
        byte[] rendering;

        Panel() {
            render();
            orders.listeners.add(onChange);
        }

        void render() {
            rendering = Rounds.bytes(12_000);
        }

        void dispose() {
            if (Rounds.FIXED) orders.listeners.remove(onChange);
        }
    }

    static final EventList orders = new EventList();

    static void round() {
        for (int i = 0; i < 250; i++) new Panel().dispose();
    }
}
