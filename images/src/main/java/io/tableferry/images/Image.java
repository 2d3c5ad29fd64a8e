package io.tableferry.images;

import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.api.buildplan.FilePermissions;
import com.google.cloud.tools.jib.api.buildplan.Port;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** What each image holds. Root owns its files, and its process writes only to /tmp. */
public enum Image {
  OPERATOR("operator/target/quarkus-app") {
    @Override
    JibContainerBuilder start(JibContainerBuilder image) {
      return image
          .addExposedPort(Port.tcp(8080))
          .setEntrypoint(
              "java",
              "-XX:+UseSerialGC",
              "-XX:MaxRAMPercentage=50",
              "-XX:+ExitOnOutOfMemoryError",
              "-jar",
              HOME + "/quarkus-run.jar");
    }
  },
  WORKER("target/dist") {
    @Override
    JibContainerBuilder start(JibContainerBuilder image) {
      // An image cannot add to its base's PATH. The launcher finds Java by JAVA_HOME too.
      return image
          .addEnvironmentVariable("PATH", HOME + "/bin:/usr/local/bin:/usr/bin:/bin")
          .setEntrypoint("tableferry");
    }
  };

  /** A base image with Java and a shell, for amd64 and arm64. */
  public static final String DEFAULT_BASE = "eclipse-temurin:17-jre";

  private static final String HOME = "/opt/tableferry";

  /** A number, since a kubelet cannot tell that a name is not root. */
  private static final String USER = "65532:65532";

  private final String packaged;

  Image(String packaged) {
    this.packaged = packaged;
  }

  public String in(String registry, String tag) {
    return "%s/tableferry-%s:%s".formatted(registry, name().toLowerCase(Locale.ROOT), tag);
  }

  /** Adds two layers to the base, so that a new version is a small one to push and pull. */
  public JibContainerBuilder on(JibContainerBuilder base, Path projectRoot) throws IOException {
    Path folder = projectRoot.resolve(packaged);
    FileEntriesLayer.Builder libraries = FileEntriesLayer.builder().setName("libraries");
    FileEntriesLayer.Builder own = FileEntriesLayer.builder().setName("tableferry");
    try (Stream<Path> files = Files.walk(folder)) {
      // A class-data archive works only with the JVM that made it.
      for (Path file :
          files
              .filter(Files::isRegularFile)
              .filter(path -> !path.endsWith("classes.jsa"))
              .sorted()
              .toList()) {
        Path name = folder.relativize(file);
        boolean library = name.startsWith("lib") && !name.toString().contains("tableferry");
        (library ? libraries : own)
            .addEntry(
                file,
                AbsoluteUnixPath.get(HOME).resolve(name),
                FilePermissions.fromOctalString(name.startsWith("bin") ? "755" : "644"));
      }
    }
    return start(
        base.addFileEntriesLayer(libraries.build()).addFileEntriesLayer(own.build()).setUser(USER));
  }

  abstract JibContainerBuilder start(JibContainerBuilder image);
}
