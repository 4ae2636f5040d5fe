// Report: zendesk/maxwell#202
// Bug: Rows are spooled through an ObjectOutputStream, which remembers every object until reset().
// Holder: Spool.output
// Weight: Row | columns
// Cause: reset | every object | each object | written
import java.io.*;

class RowSpool {
    record Row(int id, String columns) implements Serializable {}

    static class Spool {
        ObjectOutputStream output;

        void add(Row row) throws IOException {
            if (output == null) output = new ObjectOutputStream(OutputStream.nullOutputStream());
            output.writeObject(row);
            if (Rounds.FIXED) output.reset();
        }
    }

    static final Spool spool = new Spool();

    static void round() throws IOException {
        for (int i = 0; i < 2000; i++) spool.add(new Row(Rounds.nextId(), Rounds.text(1500)));
    }
}
