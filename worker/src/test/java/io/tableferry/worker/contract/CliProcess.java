package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.TestMain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The CLI as a real process, which a test may kill. */
public final class CliProcess implements AutoCloseable {
  private final Path out = Files.createTempFile("tableferry", ".out");
  private final Path err = Files.createTempFile("tableferry", ".err");
  private final Process process;

  public CliProcess(List<String> javaOptions, String... arguments) throws IOException {
    this(Map.of(), javaOptions, arguments);
  }

  public CliProcess(Map<String, String> environment, List<String> javaOptions, String... arguments)
      throws IOException {
    List<String> options = new ArrayList<>(ClassArchive.javaOptions());
    options.addAll(javaOptions);
    ProcessBuilder builder = command(options, TestMain.class, arguments);
    builder.environment().putAll(environment);
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  static ProcessBuilder command(List<String> javaOptions, Class<?> main, String... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:CompileThresholdScaling=4", // it ends before most compiled code would be used
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",
            "-XX:ArchiveRelocationMode=0", // a relocated archive must be patched at each start
            "-XX:-UsePerfData",
            "-XX:+UseSerialGC",
            "-Dsun.misc.unsafe.memory.access=allow"); // as the launcher script does
    builder.command().addAll(javaOptions);
    builder.command().add(main.getName());
    builder.command().addAll(List.of(arguments));
    return builder;
  }

  /** Waits until the process has printed this text. */
  public void awaitOutput(String text) throws InterruptedException, IOException {
    while (!Files.readString(out).contains(text)) {
      assertThat(process.waitFor(50, TimeUnit.MILLISECONDS))
          .as("ended before printing %s: %s", text, Files.readString(err))
          .isFalse();
    }
  }

  /** Sends SIGKILL. The process must still be running. */
  public void kill() throws InterruptedException {
    assertThat(process.destroyForcibly().waitFor()).as("exit code after SIGKILL").isEqualTo(137);
  }

  /** Sends SIGTERM. The process must still be running. */
  public void terminate() throws InterruptedException {
    process.destroy();
    assertThat(process.waitFor()).as("exit code after SIGTERM").isEqualTo(143);
  }

  public Outcome finish() throws InterruptedException, IOException {
    assertThat(process.waitFor(5, TimeUnit.MINUTES)).as("the process ended").isTrue();
    return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly();
    Files.delete(out);
    Files.delete(err);
  }
}
