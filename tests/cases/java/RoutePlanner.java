// Report: graphhopper/jsprit#282
// Bug: Each solver adds a shutdown hook, which keeps the solver, and never removes it.
// Holder: Solver | ApplicationShutdownHooks.hooks
// Weight: transportCosts | Solver
// Cause: shutdown hook | removeShutdownHook
class RoutePlanner {
    static class Solver {
        final byte[] transportCosts = Rounds.bytes(100_000);
        volatile boolean stopped;

        void solve() {
            Thread stopper = new Thread() {
                public void run() {
                    stopped = true;
                }
            };
            Runtime.getRuntime().addShutdownHook(stopper);
            if (Rounds.FIXED) Runtime.getRuntime().removeShutdownHook(stopper);
        }
    }

    static void round() {
        for (int i = 0; i < 30; i++) new Solver().solve();
    }
}
