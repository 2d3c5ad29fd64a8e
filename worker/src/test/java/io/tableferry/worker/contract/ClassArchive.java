package io.tableferry.worker.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tableferry.worker.TestMain;
import io.tableferry.worker.cli.Cli;
import io.tableferry.worker.engine.fabric.Warehouse;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import io.tableferry.worker.engine.synapse.Pool;
import java.io.BufferedOutputStream;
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
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * A class-data archive with which a child JVM starts sooner. It is kept under .tools, and made
 * again when a class of this project, a library or the JDK changes.
 */
final class ClassArchive {
  private static final Path ROOT =
      Path.of(System.getProperty("tableferry.root", "..")).toAbsolutePath().normalize();
  private static final List<String> CLASS_PATH =
      Splitter.on(File.pathSeparator)
          .omitEmptyStrings()
          .splitToStream(System.getProperty("java.class.path"))
          .filter(entry -> Files.exists(Path.of(entry)))
          .toList();

  /** Its name differs for each checkout, since several checkouts may share .tools. */
  private static final Path HOME =
      ROOT.resolve(".tools/classes-" + Integer.toHexString(ROOT.toString().hashCode()));

  private static final Path ARCHIVE = HOME.resolve("classes.jsa");
  private static boolean upToDate;

  private ClassArchive() {}

  /** The JVM options that give a child this archive and its class path. */
  static synchronized List<String> javaOptions() throws IOException {
    if (!upToDate) {
      update();
      upToDate = true;
    }
    // Logging is off, because Java would report an unusable archive on standard output.
    return List.of("-XX:SharedArchiveFile=" + ARCHIVE, "-Xlog:disable", "-cp", classPath());
  }

  private static void update() throws IOException {
    Path lockFile = Files.createDirectories(HOME).resolveSibling(HOME.getFileName() + ".lock");
    try (FileChannel lock = FileChannel.open(lockFile, CREATE, WRITE)) {
      lock.lock();
      Path finished = HOME.resolve("version-" + version());
      if (!Files.exists(finished)) {
        MoreFiles.deleteDirectoryContents(HOME, RecursiveDeleteOption.ALLOW_INSECURE);
        create();
        Files.createFile(finished);
      }
    }
  }

  /** Runs each manifest in one JVM. */
  static final class Training {
    private Training() {}

    public static void main(String[] manifests) {
      for (int i = 1; i < manifests.length; i++) {
        Cli.run(System.out, System.err, TestMain.TIMINGS, "run", "-f", manifests[i]);
      }
      TestMain.main(new String[] {"run", "-f", manifests[0]});
    }
  }

  /** Archives the classes and lambdas that a copy into each SQL target loads. */
  private static void create() throws IOException {
    for (String entry : CLASS_PATH) {
      if (Files.isDirectory(Path.of(entry))) {
        pack(entry);
      } else {
        copyIfSigned(entry);
      }
    }
    List<String> manifests = new ArrayList<>();
    for (TestServer target :
        List.of(Postgres.SERVER, SqlServer.standIn(), Pool.standIn(), Warehouse.STAND_IN)) {
      Scenario training = new Scenario(Postgres.SERVER, target, HOME);
      training.sourceTable("t", "n int PRIMARY KEY, s text(5)", "1, 'a'", "2, 'b'");
      training.targetTable("t", "n int NOT NULL, s text(5)", "0, 'old'");
      training.mode = "Replace";
      manifests.add(training.manifest("name: t, partitioning: {count: 2}").toString());
    }
    Path loaded = HOME.resolve("loaded.txt");
    // The outcome is not checked: a bug in the product should fail its own test, not this setup.
    CliProcess.command(
            List.of("-XX:DumpLoadedClassList=" + loaded, "-cp", classPath()),
            Training.class,
            manifests.toArray(String[]::new))
        .redirectErrorStream(true)
        .redirectOutput(HOME.resolve("training.log").toFile())
        .start()
        .onExit()
        .join();
    for (String manifest : manifests) {
      Files.delete(Path.of(manifest));
    }

    Path log = HOME.resolve("dump.log");
    Process dump =
        CliProcess.command(
                List.of(
                    "-Xshare:dump",
                    "-XX:SharedClassListFile=" + loaded,
                    "-XX:SharedArchiveFile=" + ARCHIVE,
                    "-cp",
                    classPath()),
                Training.class)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    assertThat(dump.onExit().join().exitValue()).as("exit code of the dump; see " + log).isZero();
  }

  /** Makes a jar of a folder, since Java archives classes only from jars. */
  private static void pack(String folder) throws IOException {
    try (ZipOutputStream jar =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(copyOf(folder))))) {
      jar.setLevel(Deflater.NO_COMPRESSION);
      for (Path file : files(folder)) {
        String name = Path.of(folder).relativize(file).toString();
        jar.putNextEntry(new ZipEntry(name.replace(File.separatorChar, '/')));
        Files.copy(file, jar);
      }
    }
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

  private static String classPath() {
    return CLASS_PATH.stream()
        .map(entry -> Files.exists(copyOf(entry)) ? copyOf(entry).toString() : entry)
        .collect(joining(File.pathSeparator));
  }

  private static Path copyOf(String entry) {
    return HOME.resolve(CLASS_PATH.indexOf(entry) + "-" + Path.of(entry).getFileName() + ".jar");
  }

  /** A jar itself, or the files in a folder. */
  private static List<Path> files(String entry) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of(entry))) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }

  private static String version() throws IOException {
    Hasher hash = Hashing.sha256().newHasher();
    hash.putString(System.getProperty("java.vm.version"), UTF_8);
    for (String entry : CLASS_PATH) {
      for (Path file : files(entry)) {
        hash.putString(file + " " + Files.getLastModifiedTime(file), UTF_8);
      }
    }
    return hash.hash().toString();
  }
}
