package io.tableferry.worker.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import io.tableferry.worker.engine.fabric.Warehouse;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipFile;

/**
 * A class-data archive of the libraries, with which a child JVM starts sooner. It is kept under
 * .tools, and made again when a library or the JDK changes. This project's classes are not in it.
 */
final class ClassArchive {
  private static final Path ROOT =
      Path.of(System.getProperty("tableferry.root", "..")).toAbsolutePath().normalize();
  private static final List<String> CLASS_PATH =
      Splitter.on(File.pathSeparator).splitToList(System.getProperty("java.class.path"));
  private static final List<String> LIBRARIES =
      CLASS_PATH.stream().filter(ClassArchive::isLibrary).toList();
  private static final Path HOME = ROOT.resolve(".tools/classes-" + version());
  private static final Path ARCHIVE = HOME.resolve("libraries.jsa");

  private ClassArchive() {}

  /** The JVM options that give a child this archive and its class path. */
  static synchronized List<String> javaOptions() throws IOException {
    try (FileChannel lock =
        FileChannel.open(Files.createDirectories(HOME).resolve("lock"), CREATE, WRITE)) {
      lock.lock();
      if (!Files.exists(ARCHIVE)) {
        create();
      }
    }
    // Logging is off, because Java would report an unusable archive on standard output.
    return List.of("-XX:SharedArchiveFile=" + ARCHIVE, "-Xlog:disable", "-cp", classPath());
  }

  /**
   * Records the classes of a copy into Fabric, which loads the most: both drivers, TLS, Entra, Blob
   * storage and Parquet.
   */
  private static void create() throws IOException {
    for (String jar : LIBRARIES) {
      copyIfSigned(jar);
    }
    Scenario training = new Scenario(Postgres.SERVER, Warehouse.STAND_IN, HOME);
    training.sourceTable("t", "n int PRIMARY KEY, s text(5)", "1, 'a'", "2, 'b'");
    Path manifest = training.manifest("name: t, partitioning: {count: 2}");
    Path loaded = HOME.resolve("loaded.txt");
    // The outcome is not checked: a bug in the product should fail its own test, not this setup.
    CliProcess.command(
            List.of("-XX:DumpLoadedClassList=" + loaded, "-cp", classPath()),
            "run",
            "-f",
            manifest.toString())
        .redirectErrorStream(true)
        .redirectOutput(HOME.resolve("training.log").toFile())
        .start()
        .onExit()
        .join();
    Files.delete(manifest);

    Path unfinished = HOME.resolve("unfinished.jsa");
    Path log = HOME.resolve("dump.log");
    Process dump =
        CliProcess.command(
                List.of(
                    "-Xshare:dump",
                    "-XX:SharedClassListFile=" + loaded,
                    "-XX:SharedArchiveFile=" + unfinished,
                    "-cp",
                    String.join(File.pathSeparator, libraries().toList())))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    assertThat(dump.onExit().join().exitValue()).as("exit code of the dump; see " + log).isZero();
    Files.move(unfinished, ARCHIVE);
  }

  /**
   * Makes an unsigned copy. Java archives no class from a signed jar, and Microsoft signs its jars.
   */
  private static void copyIfSigned(String jar) throws IOException {
    List<String> signatures = new ArrayList<>();
    try (ZipFile zip = new ZipFile(jar)) {
      zip.stream()
          .filter(entry -> entry.getName().endsWith(".SF"))
          .forEach(entry -> signatures.add(entry.getName()));
    }
    if (!signatures.isEmpty()) {
      Files.copy(Path.of(jar), copyOf(jar), StandardCopyOption.REPLACE_EXISTING);
      try (FileSystem copy = FileSystems.newFileSystem(copyOf(jar), Map.of())) {
        for (String signature : signatures) {
          Files.delete(copy.getPath(signature));
        }
      }
    }
  }

  /** The archive's own class path must come first. */
  private static String classPath() {
    return String.join(
        File.pathSeparator,
        Stream.concat(libraries(), CLASS_PATH.stream().filter(entry -> !isLibrary(entry)))
            .toList());
  }

  private static Stream<String> libraries() {
    return LIBRARIES.stream().map(jar -> Files.exists(copyOf(jar)) ? copyOf(jar).toString() : jar);
  }

  private static Path copyOf(String jar) {
    return HOME.resolve(Path.of(jar).getFileName());
  }

  private static boolean isLibrary(String entry) {
    return entry.endsWith(".jar") && !Path.of(entry).startsWith(ROOT);
  }

  private static String version() {
    // Java checks each jar's path and time of modification.
    List<Long> times = LIBRARIES.stream().map(jar -> new File(jar).lastModified()).toList();
    return Hashing.sha256()
        .hashString(ROOT + " " + LIBRARIES + times + System.getProperty("java.vm.version"), UTF_8)
        .toString()
        .substring(0, 8);
  }
}
