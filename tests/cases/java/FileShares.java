// Report: AgNO3/jcifs-ng#14
// Bug: The transport files each awaited response under its message id, but afterwards calls remove
//   with the response itself. That matches no key, so every answered response stays in the map.
// Holder: responsesById | Transport.responsesById | FileShares.Transport.responsesById
// Weight: ReadResponse | FileShares.ReadResponse | byte[]
import java.util.*;
import java.util.concurrent.*;

class FileShares {
    record ReadRequest(String path, long offset, int length) {}

    static class ReadResponse {
        byte[] data;
        boolean received;
    }

    abstract static class Transport {
        final Map<Long, ReadResponse> responsesById = new ConcurrentHashMap<>();
        long lastMessageId;

        abstract void transmit(long messageId, ReadRequest request);

        ReadResponse exchange(ReadRequest request) {
            long messageId = ++lastMessageId;
            ReadResponse response = new ReadResponse();
            responsesById.put(messageId, response);
            try {
                transmit(messageId, request);
                if (!response.received) throw new IllegalStateException("no answer");
                return response;
            } finally {
                if (Rounds.FIXED) responsesById.remove(messageId);
                else responsesById.remove(response);
            }
        }
    }

    static class SmbTransport extends Transport {
        @Override
        void transmit(long messageId, ReadRequest request) {
            ReadResponse response = responsesById.get(messageId);
            response.data = Rounds.bytes(request.length());
            response.received = true;
        }
    }

    static class TransportPool {
        final List<Transport> connections = new ArrayList<>();

        Transport acquire() {
            if (connections.isEmpty()) connections.add(new SmbTransport());
            return connections.get(0);
        }
    }

    static final TransportPool pool = new TransportPool();

    static void download(String path, int size) {
        for (int offset = 0; offset < size; offset += 4096) {
            pool.acquire().exchange(new ReadRequest(path, offset, 4096));
        }
    }

    static void round() {
        for (int i = 0; i < 20; i++) download("/reports/" + Rounds.nextId() + ".pdf", 120_000);
    }
}
