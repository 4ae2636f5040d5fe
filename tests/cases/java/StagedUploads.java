// Report: apache/iceberg#13738
// Bug: Each staging file is marked with deleteOnExit(). The JDK keeps its path until the program
//   ends, although the file is long gone. No object of the program's is on the path.
// Holder: DeleteOnExitHook.files
// Cause: deleteOnExit() | File.deleteOnExit | until the program | until the JVM | on exit
import java.io.File;

class StagedUploads {
    static void upload() {
        File staging = new File("staging", "part-" + Rounds.text(160) + ".tmp");
        if (!Rounds.FIXED) staging.deleteOnExit();
        staging.delete();
    }

    static void round() {
        for (int i = 0; i < 10_000; i++) upload();
    }
}
