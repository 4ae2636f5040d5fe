// Report: pgjdbc/pgjdbc#1336
// Bug: The driver links each notice from the server onto the connection's chain of warnings. The
//   pool takes connections back without clearing their warnings, so the chains never end.
// Holder: firstWarning | DbConnection.firstWarning | LedgerPostings.DbConnection.firstWarning
//   | lastWarning | DbConnection.lastWarning | LedgerPostings.DbConnection.lastWarning
// Weight: ServerWarning | LedgerPostings.ServerWarning | SQLWarning | ServerMessage
//   | LedgerPostings.ServerMessage
// Cause: chain | linked | clearWarnings | next
import java.sql.SQLWarning;
import java.util.*;

class LedgerPostings {
    record ServerMessage(String severity, String text, String detail) {}

    static class ServerWarning extends SQLWarning {
        final ServerMessage serverMessage;

        ServerWarning(ServerMessage serverMessage) {
            super(serverMessage.text(), "01000");
            this.serverMessage = serverMessage;
        }
    }

    static class DbConnection {
        SQLWarning firstWarning;
        SQLWarning lastWarning;

        void commit(String entry) {
            addWarning(new ServerWarning(new ServerMessage("NOTICE", Rounds.text(60), entry)));
        }

        void addWarning(SQLWarning warning) {
            if (firstWarning == null) firstWarning = warning;
            else lastWarning.setNextWarning(warning);
            lastWarning = warning;
        }

        void clearWarnings() {
            firstWarning = lastWarning = null;
        }
    }

    static class ConnectionPool {
        final Deque<DbConnection> idle = new ArrayDeque<>();

        ConnectionPool(int size) {
            for (int i = 0; i < size; i++) idle.add(new DbConnection());
        }

        DbConnection borrow() {
            return idle.removeFirst();
        }

        void giveBack(DbConnection connection) {
            if (Rounds.FIXED) connection.clearWarnings();
            idle.addLast(connection);
        }
    }

    static final ConnectionPool dataSource = new ConnectionPool(4);

    static void round() {
        for (int i = 0; i < 2000; i++) {
            DbConnection connection = dataSource.borrow();
            try {
                connection.commit(Rounds.text(160));
            } finally {
                dataSource.giveBack(connection);
            }
        }
    }
}
