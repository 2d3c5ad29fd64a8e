package io.tableferry.e2e.chaos;

import io.tableferry.e2e.OperatorProcess;
import io.tableferry.e2e.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Runs {@code tableferry run}, and again whenever it is killed or says that running it again
 * resumes.
 */
public final class CommandRunner implements Runner {
  private static final int EXIT_TRANSIENT_FAILURE = 1;
  private static final int EXIT_KILLED = 137;

  private final Path folder;

  public CommandRunner(Path folder) {
    this.folder = folder;
  }

  @Override
  public Run start(String name, String manifests) throws IOException {
    Processes run = new Processes(Files.createDirectories(folder.resolve(name)));
    Files.writeString(run.manifests, manifests);
    run.launch();
    return run;
  }

  @Override
  public Optional<OperatorProcess> leader() {
    return Optional.empty();
  }

  private static final class Processes implements Run {
    private final Path folder;
    private final Path manifests;
    private final List<Process> running = new ArrayList<>();
    private final List<Path> logs = new ArrayList<>();

    Processes(Path folder) {
      this.folder = folder;
      manifests = folder.resolve("manifests.yaml");
    }

    Process launch() throws IOException {
      Path log = folder.resolve("process-" + (logs.size() + 1) + ".log");
      ProcessBuilder command =
          new ProcessBuilder(
                  Sandbox.DIST.resolve("bin/tableferry").toString(),
                  "run",
                  "-f",
                  manifests.toString())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile());
      // No process lives long enough to gain from the optimising JIT compiler.
      command.environment().put("TABLEFERRY_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
      Process process = command.start();
      logs.add(log);
      running.add(process);
      return process;
    }

    @Override
    public boolean finished() throws IOException {
      for (Process ended : running.stream().filter(process -> !process.isAlive()).toList()) {
        running.remove(ended);
        switch (ended.exitValue()) {
          case 0 -> {}
          case EXIT_TRANSIENT_FAILURE, EXIT_KILLED -> launch();
          default ->
              throw new AssertionError("tableferry run ended with exit code " + ended.exitValue());
        }
      }
      return running.isEmpty();
    }

    @Override
    public List<ProcessHandle> workers() {
      return running.stream().filter(Process::isAlive).map(Process::toHandle).toList();
    }

    @Override
    public Optional<Process> duplicate(ProcessHandle worker) throws IOException {
      return Optional.of(launch());
    }

    @Override
    public String log() throws IOException {
      StringBuilder text = new StringBuilder();
      for (Path log : logs) {
        text.append("-- ").append(log.getFileName()).append('\n').append(Files.readString(log));
      }
      return text.toString();
    }

    @Override
    public void close() {
      running.forEach(Process::destroyForcibly);
    }
  }
}
