import com.sun.source.util.JavacTask;
import java.io.*;
import java.net.URI;
import java.util.*;
import javax.tools.*;

/** Work KIND: for each number on its input, does that many rounds, and prints their milliseconds.
 * A round of "compiler" has javac check a source file. One of "cache" replaces entries of a map. */
public class Work {
    static final Map<Integer, List<String>> cache = new HashMap<>();
    static final Random random = new Random(1);

    static JavaFileObject source() {
        StringBuilder text = new StringBuilder("import java.util.*; import java.util.stream.*;\n");
        for (int i = 0; i < 20; i++)
            text.append("class Report" + i + " { Map<String, Long> count(List<String> words) {"
                        + " return words.stream().filter(word -> word.length() > " + i + ")"
                        + ".collect(Collectors.groupingBy(String::trim, Collectors.counting())); } }\n");
        return new SimpleJavaFileObject(URI.create("string:///Reports.java"), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return text;
            }
        };
    }

    static void fillCache() {
        for (int i = 0; i < 50_000; i++) {
            List<String> row = new ArrayList<>();
            for (int column = 0; column < 6; column++)
                row.add("cell " + i + column);
            cache.put(random.nextInt(5_000), row);
        }
    }

    public static void main(String[] arguments) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        JavaFileManager files = javac.getStandardFileManager(null, null, null);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            long start = System.nanoTime();
            for (int round = Integer.parseInt(line); round > 0; round--) {
                if (arguments[0].equals("cache"))
                    fillCache();
                else
                    ((JavacTask) javac.getTask(null, files, null, List.of("-proc:none"), null,
                                               List.of(source()))).analyze();
            }
            System.out.println((System.nanoTime() - start) / 1e6);
        }
    }
}
