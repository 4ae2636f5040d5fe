import java.util.LinkedList;

/** Fills the heap slowly, so that full collections come ever more often until memory runs out. */
public class Thrash {
    public static void main(String[] arguments) {
        var kept = new LinkedList<byte[]>();
        var recent = new Object[2000];
        for (int i = 0; ; i++) {
            recent[i % recent.length] = new byte[200];
            if (i % 40 == 0)
                kept.add(new byte[100]);
        }
    }
}
