// Report: vrapper/vrapper#835
// Bug: The values of a WeakHashMap refer to their keys, so no entry is ever dropped.
// Holder: Interceptor.buffers
// Weight: EditorInput | document
// Cause: own key | its key | their key | the key
// Wrong: hold them weakly
import java.lang.ref.WeakReference;
import java.util.*;

class EditorBuffers {
    static class EditorInput {
        final String document = Rounds.text(20_000);
    }

    record BufferInfo(int number, Object input) {}

    static class Interceptor {
        final Map<EditorInput, BufferInfo> buffers = new WeakHashMap<>();

        void opened(EditorInput input) {
            Object reference = Rounds.FIXED ? new WeakReference<>(input) : input;
            buffers.put(input, new BufferInfo(Rounds.nextId(), reference));
        }
    }

    static final Interceptor interceptor = new Interceptor();

    static void round() {
        for (int i = 0; i < 150; i++) interceptor.opened(new EditorInput());
    }
}
