// Report: netty/netty#9152
// Bug: One static exception is thrown again and again, and callers add suppressed ones to it.
// Holder: Channel.CLOSED
// Cause: suppress | addSuppressed
import java.io.IOException;

class ClosedChannels {
    static class ClosedException extends IOException {}

    static class Channel implements AutoCloseable {
        static final ClosedException CLOSED = new ClosedException();

        void write() throws IOException {
            throw Rounds.FIXED ? new ClosedException() : CLOSED;
        }

        public void close() throws IOException {
            throw new IOException("Could not flush " + Rounds.text(200));
        }
    }

    static int failures;

    static void round() {
        for (int i = 0; i < 3000; i++) {
            try (Channel channel = new Channel()) {
                channel.write();
            } catch (IOException expected) {
                failures++;
            }
        }
    }
}
