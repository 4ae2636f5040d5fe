// Report: trinodb/trino#10584
// Bug: Each metadata lookup makes a statement that its caller never sees. The caller closes the
//   result set, but the statement stays open, and so stays in the set of the pooled connection.
// Holder: statements | EngineConnection.statements | CatalogRefresh.EngineConnection.statements
// Weight: EngineStatement | CatalogRefresh.EngineStatement | Rows | CatalogRefresh.Rows
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicReference;

class CatalogRefresh {
    static class EngineConnection {
        final Set<EngineStatement> statements = ConcurrentHashMap.newKeySet();

        EngineStatement createStatement() {
            EngineStatement statement = new EngineStatement(this);
            statements.add(statement);
            return statement;
        }
    }

    static class EngineStatement {
        final EngineConnection connection;
        final AtomicReference<Rows> currentResult = new AtomicReference<>();
        boolean closeOnCompletion;

        EngineStatement(EngineConnection connection) {
            this.connection = connection;
        }

        Rows executeQuery(String sql) {
            currentResult.set(new Rows(this, sql));
            return currentResult.get();
        }

        void close() {
            connection.statements.remove(this);
        }
    }

    static class Rows implements AutoCloseable {
        final EngineStatement statement;
        final String sql;
        final List<String> page = new ArrayList<>();

        Rows(EngineStatement statement, String sql) {
            this.statement = statement;
            this.sql = sql;
            for (int i = 0; i < 16; i++) page.add(Rounds.text(40));
        }

        public void close() {
            if (statement.closeOnCompletion) statement.close();
        }
    }

    record MetaData(EngineConnection connection) {
        Rows getColumns(String table) {
            EngineStatement statement = connection.createStatement();
            statement.closeOnCompletion = Rounds.FIXED;
            return statement.executeQuery("SELECT name FROM columns WHERE tbl = '" + table + "'");
        }
    }

    static final BlockingQueue<EngineConnection> pool =
        new LinkedBlockingQueue<>(List.of(new EngineConnection(), new EngineConnection()));
    static final Map<String, List<String>> columnsByTable = new HashMap<>();

    static void round() {
        for (int i = 0; i < 1200; i++) {
            String table = "table" + i % 40;
            EngineConnection connection = pool.remove();
            try (Rows rows = new MetaData(connection).getColumns(table)) {
                columnsByTable.put(table, List.copyOf(rows.page));
            }
            pool.add(connection);
        }
    }
}
