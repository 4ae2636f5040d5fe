import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.source.util.JavacTask;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;
import javax.tools.*;

/** JavacAtWork SOURCE_KB FOLDER DUMP: has javac check that much of the JDK's own source, unpacked
 * into the folder, and dumps it. */
public class JavacAtWork {
    static JavacTask task;

    static List<Path> unpack(long bytes, Path folder) throws Exception {
        Path zip = Path.of(System.getProperty("java.home"), "lib", "src.zip");
        List<Path> sources = new ArrayList<>();
        try (FileSystem archive = FileSystems.newFileSystem(zip)) {
            Path module = archive.getPath("/java.base");
            for (Path path : Files.walk(module).sorted(Comparator.reverseOrder()).toList()) {
                if (bytes > 0 && path.toString().matches(".*/\\w+\\.java")) {
                    Path copy = folder.resolve(module.relativize(path).toString());
                    Files.createDirectories(copy.getParent());
                    sources.add(Files.copy(path, copy));
                    bytes -= Files.size(path);
                }
            }
        }
        return sources;
    }

    public static void main(String[] arguments) throws Exception {
        long bytes = Long.parseLong(arguments[0]) * 1024;
        if (bytes > 0) {
            JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
            StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
            List<String> options = List.of("-proc:none", "--patch-module", "java.base=" + arguments[1]);
            task = (JavacTask) javac.getTask(null, files, warning -> {}, options, null,
                files.getJavaFileObjectsFromPaths(unpack(bytes, Path.of(arguments[1]))));
            task.analyze();
        }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(arguments[2], true);
    }
}
