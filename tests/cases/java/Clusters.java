// Report: scalecube/scalecube-cluster#296
// Bug: A cluster registers an MBean when it starts, and does not unregister it when it shuts down.
// Holder: Monitor | Cluster | MBeanServer | platformMBeanServer | mBeanServerList
// Weight: Cluster | gossip
// Cause: unregister | MBean | JMX
import java.lang.management.ManagementFactory;
import javax.management.*;

public class Clusters {
    public interface MonitorMBean {
        int getGossipSize();
    }

    public record Monitor(Cluster cluster) implements MonitorMBean {
        public int getGossipSize() {
            return cluster.gossip.length;
        }
    }

    static class Cluster {
        final byte[] gossip = Rounds.bytes(30_000);
        ObjectName name;

        void start() throws JMException {
            name = new ObjectName("cluster:member=" + Rounds.nextId());
            ManagementFactory.getPlatformMBeanServer().registerMBean(new Monitor(this), name);
        }

        void shutDown() throws JMException {
            if (Rounds.FIXED) ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        }
    }

    static void round() throws JMException {
        for (int i = 0; i < 100; i++) {
            Cluster cluster = new Cluster();
            cluster.start();
            cluster.shutDown();
        }
    }
}
