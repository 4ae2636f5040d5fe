/** Keeps replacing the lists in a table, so that old garbage builds up too. */
public class Churn {
    static final class Node {
        final Node next;
        final long value;

        Node(Node next, long value) {
            this.next = next;
            this.value = value;
        }
    }

    public static void main(String[] arguments) {
        Node[] table = new Node[20_000];
        int rounds = Integer.parseInt(arguments[0]);
        for (int round = 0; round < rounds; round++) {
            Node list = null;
            for (int i = 0; i < 30; i++)
                list = new Node(list, i);
            table[round % table.length] = list;
        }
        System.gc();
    }
}
