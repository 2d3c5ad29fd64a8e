package io.tableferry.e2e;

import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.testkit.cluster.Command;
import io.tableferry.testkit.cluster.TestImage;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A copy of the packaged worker that starts sooner, since the cluster tests start two hundred pods.
 * It has a class-data archive of what those pods load.
 */
final class QuickWorkerImage {
  private static final String OPTIONS_VARIABLE = "TABLEFERRY_JAVA_OPTS";

  /** A test's worker ends before most compiled code would be used. */
  private static final String OPTIONS =
      "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=4 -XX:+UnlockDiagnosticVMOptions"
          + " -XX:-BytecodeVerificationRemote -XX:ArchiveRelocationMode=0";

  private final Path home;

  QuickWorkerImage(Path newFolder) throws IOException {
    home = Files.createDirectories(newFolder);
    for (String folder : List.of("bin", "lib")) {
      Command.run("", List.of("cp", "-R", Sandbox.DIST.resolve(folder).toString(), home.toString()))
          .orThrow();
    }
    try (DirectoryStream<Path> jars = Files.newDirectoryStream(home.resolve("lib"), "*.jar")) {
      for (Path jar : jars) {
        removeSignature(jar);
      }
    }
  }

  TestImage image() {
    return new TestImage(home.resolve("bin"), Map.of(OPTIONS_VARIABLE, OPTIONS));
  }

  /** Archives the classes that a rehearsal loads in a pod, and that a staged copy loads. */
  void archiveClasses(Sandbox sandbox) throws IOException {
    Database source = PostgresServer.shared().newDatabase();
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, name text)", "INSERT INTO t VALUES (1, 'a')");
    Set<String> classes = new LinkedHashSet<>();
    for (Path list : List.of(loadedByAPod(sandbox, source), loadedByAStagedCopy(source))) {
      // Each list numbers its classes from 0.
      Files.readAllLines(list).forEach(line -> classes.add(line.replaceFirst(" id: \\d+$", "")));
    }
    Path both = Files.write(home.resolve("classes.txt"), classes);
    Path unfinished = home.resolve("unfinished.jsa");
    run(
        "-Xshare:dump -XX:SharedClassListFile=%s -XX:SharedArchiveFile=%s"
            .formatted(both, unfinished),
        "");
    Files.move(unfinished, home.resolve("classes.jsa"));
  }

  private Path loadedByAPod(Sandbox sandbox, Database source) throws IOException {
    Path list = home.resolve("pod.txt");
    Namespace namespace = new Namespace(sandbox);
    namespace.create();
    namespace.runNoProbes();
    Map<String, String> listing =
        Map.of("name", OPTIONS_VARIABLE, "value", OPTIONS + " -XX:DumpLoadedClassList=" + list);
    namespace.apply(
        new RuntimeManifest()
            .with("source", source)
            .with("target", PostgresServer.shared().newDatabase())
            .withWorker(Map.of("env", List.of(listing)))
            .all());
    namespace.migrate("sampleRows: 1, tables: [{schema: public, name: t}]");
    namespace.awaitReason("Tried");
    namespace.eventually(
        namespace::cachedPods,
        pods -> pods.stream().allMatch(pod -> pod.getStatus().getPhase().equals("Succeeded")));
    namespace.checkAndStop();
    return list;
  }

  private Path loadedByAStagedCopy(Database source) {
    Path list = home.resolve("staged.txt");
    String runtime =
        new RuntimeManifest()
            .with("source", source)
            .with("target", TdsServer.shared().newDatabase(new Synapse()))
            .withNewContainer("lake", Azurite.shared())
            .all();
    String migration =
        Namespace.migrationManifest(
            "{connection: target}",
            "staging: {connection: lake}, tables: [{schema: public, name: t}]");
    run("-XX:DumpLoadedClassList=" + list, runtime + "---\n" + migration);
    return list;
  }

  private void run(String options, String manifests) {
    String program = home.resolve("bin/tableferry").toString();
    String variable = OPTIONS_VARIABLE + "=" + OPTIONS + " " + options;
    Command.run(manifests, List.of("env", variable, program, "run", "-f", "-")).orThrow();
  }

  /** Java archives no class from a signed jar, and Microsoft signs its jars. */
  private static void removeSignature(Path jar) throws IOException {
    try (FileSystem files = FileSystems.newFileSystem(jar);
        DirectoryStream<Path> signatures =
            Files.newDirectoryStream(files.getPath("META-INF"), "*.SF")) {
      for (Path signature : signatures) {
        Files.delete(signature);
      }
    }
  }
}
