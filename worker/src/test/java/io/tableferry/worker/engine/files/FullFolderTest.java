package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tableferry.worker.Main;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a file system of 1 MB, mounted in a user namespace, which takes no root. */
@Tag("slow")
class FullFolderTest {
  @TempDir Path scratch;

  @Test
  void runAndCleanBothGiveTheSpaceBack() throws IOException {
    Lake lake = new Lake(Lake.Kind.Directory, scratch);
    lake.scenario.spec.put("parallelism", "1");
    String rows = "SELECT g AS id, md5(g::text) AS v FROM generate_series(1, 100000) g";
    Path tooLarge = lake.manifest("name: large, query: '" + rows + "'");
    // Its first partition is staged and its second fails, so the copy stays unfinished.
    Path unfinished =
        lake.manifest(
            "name: half, query: 'SELECT g AS id, md5((g / (g - 9000) + g)::text) AS v FROM generate_series(1, 9000) g',"
                + " partitioning: {column: id, count: 2, lowerBound: 1, upperBound: 9000}");

    String output =
        inSmallFileSystem(
            Path.of(URI.create(lake.url)),
            """
            staged() { echo "$1: $(find . -path '*/staged/*' -type f | grep -q . && echo some || echo no) files"; }
            tableferry run -f '%s'; staged "after the full run"
            tableferry run -f '%s'; staged "after the failed run"
            cat /dev/zero >filler
            tableferry clean --abandon -f '%2$s'; staged "clean ended with $?"
            """
                .formatted(tooLarge, unfinished));

    assertThat(output)
        .containsSubsequence(
            "TargetFull",
            "clean --abandon",
            "after the full run: no files",
            "after the failed run: some files",
            "No space left on device",
            "removed 1 leftover",
            "clean ended with 0: no files");
  }

  private static String inSmallFileSystem(Path folder, String script) throws IOException {
    assumeTrue(System.getProperty("os.name").equals("Linux"), "only Linux has user namespaces");
    ProcessBuilder shell =
        new ProcessBuilder(
                "unshare",
                "--map-root-user",
                "--mount",
                "sh",
                "-c",
                """
                mount -t tmpfs -o size=1m small "$FOLDER" && cd "$FOLDER" && echo mounted || exit
                tableferry() { "$JAVA" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC %s "$@"; }
                """
                        .formatted(Main.class.getName())
                    + script)
            .redirectErrorStream(true);
    shell.environment().put("FOLDER", folder.toString());
    shell.environment().put("JAVA", System.getProperty("java.home") + "/bin/java");
    shell.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    shell.environment().put("LC_ALL", "C.UTF-8");
    String output = new String(shell.start().getInputStream().readAllBytes(), UTF_8);
    assumeTrue(output.startsWith("mounted") || System.getenv("CI") != null, output);
    return output;
  }
}
