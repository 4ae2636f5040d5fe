// Report: bcgit/bc-java#713
// Bug: Each derivation takes its working memory as one huge array. G1 starts a collection for
//   nearly every one. The repair takes it in chunks.
// Cause: humongous
// Options: -Xmx128m -Xms128m -Xlog:gc*:file=gc.log -Xlog:gc
// Input: gc.log
// Symptom: G1 Humongous Allocation
class KeyDerivation {
    static final int WORDS = 12 << 20;
    static int digest;

    static void derive() {
        int chunks = Rounds.FIXED ? 1024 : 1;
        for (int i = 0; i < chunks; i++) digest += new int[WORDS / chunks].hashCode();
    }

    static void round() throws InterruptedException {
        for (int i = 0; i < 12; i++) {
            derive();
            Thread.sleep(100);
        }
    }
}
