// Report: apache/pulsar#8160
// Bug: A seek makes a consumer reconnect, often over another pooled connection. It registers there
//   without leaving the first, and closing removes it only from the latest one.
// Holder: consumers | BrokerLink.consumers | TopicReaders.BrokerLink.consumers
// Weight: TopicConsumer | TopicReaders.TopicConsumer
import java.util.*;
import java.util.concurrent.*;

class TopicReaders {
    static class BrokerLink {
        final Map<Long, TopicConsumer> consumers = new ConcurrentHashMap<>();

        void deliver(long consumerId, byte[] message) {
            consumers.get(consumerId).incoming.add(message);
        }
    }

    static class BrokerClient {
        final Map<Integer, BrokerLink> links = new ConcurrentHashMap<>();
        final Set<TopicConsumer> openConsumers = ConcurrentHashMap.newKeySet();
        final Random random = new Random(7);

        BrokerLink anyLink() {
            return links.computeIfAbsent(random.nextInt(5), slot -> new BrokerLink());
        }

        TopicConsumer subscribe(String topic) {
            TopicConsumer consumer = new TopicConsumer(this, topic);
            openConsumers.add(consumer);
            consumer.connect();
            return consumer;
        }
    }

    static class TopicConsumer implements AutoCloseable {
        final long id = Rounds.nextId();
        final BlockingQueue<byte[]> incoming = new ArrayBlockingQueue<>(500);
        final String subscription = "reader-" + Rounds.text(10);
        final BrokerClient client;
        final String topic;
        BrokerLink link;
        long position;
        boolean closed;

        TopicConsumer(BrokerClient client, String topic) {
            this.client = client;
            this.topic = topic;
        }

        void connect() {
            if (Rounds.FIXED && link != null) link.consumers.remove(id);
            link = client.anyLink();
            link.consumers.put(id, this);
        }

        void seek(long position) {
            this.position = position;
            connect();
        }

        public void close() {
            closed = true;
            link.consumers.remove(id);
            client.openConsumers.remove(this);
        }
    }

    static final BrokerClient client = new BrokerClient();

    static void round() {
        for (int i = 0; i < 1100; i++) {
            try (TopicConsumer reader = client.subscribe("devices/" + i % 100)) {
                reader.seek(i);
                reader.link.deliver(reader.id, Rounds.bytes(200));
                reader.incoming.remove();
            }
        }
    }
}
