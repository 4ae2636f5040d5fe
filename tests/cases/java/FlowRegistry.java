// Report: mulesoft/mule#21
// Bug: The registry checks that a new name is free by asking the bean factory for it. The factory
//   marks each name as created before it finds that there is no such bean, and never unmarks it.
// Holder: alreadyCreated | BeanFactory.alreadyCreated | FlowRegistry.BeanFactory.alreadyCreated
// Weight: String | byte[]
// Innocent: singletons | definitions | transientObjects
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

class FlowRegistry {
    static class BeanFactory {
        final Map<String, Supplier<Object>> definitions = new ConcurrentHashMap<>();
        final Map<String, Object> singletons = new ConcurrentHashMap<>();
        final Set<String> alreadyCreated = ConcurrentHashMap.newKeySet();

        Object getBean(String name) {
            alreadyCreated.add(name);
            Supplier<Object> definition = definitions.get(name);
            if (definition == null) throw new NoSuchElementException(name);
            return singletons.computeIfAbsent(name, key -> definition.get());
        }
    }

    static class ContainerRegistry {
        final BeanFactory factory = new BeanFactory();

        Object lookup(String name) {
            if (Rounds.FIXED && !factory.definitions.containsKey(name)) return null;
            try {
                return factory.getBean(name);
            } catch (NoSuchElementException missing) {
                return null;
            }
        }
    }

    static class RegistryBroker {
        final ContainerRegistry container = new ContainerRegistry();
        final Map<String, Object> transientObjects = new HashMap<>();

        RegistryBroker() {
            for (int i = 0; i < 50; i++) {
                container.factory.definitions.put("flow" + i, () -> Rounds.bytes(300));
            }
        }

        String registerUnique(String prefix, Object value) {
            String name;
            do {
                name = prefix + "." + UUID.randomUUID();
            } while (transientObjects.containsKey(name) || container.lookup(name) != null);
            transientObjects.put(name, value);
            return name;
        }
    }

    static final RegistryBroker broker = new RegistryBroker();

    static void round() {
        for (int i = 0; i < 15_000; i++) {
            Object flow = broker.container.lookup("flow" + i % 50);
            String name = broker.registerUnique("endpoint.outbound.orders.dispatcher", flow);
            broker.transientObjects.remove(name);
        }
    }
}
