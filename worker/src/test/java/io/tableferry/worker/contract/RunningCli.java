package io.tableferry.worker.contract;

import static io.tableferry.worker.TestMain.TIMINGS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tableferry.worker.cli.Cli;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The CLI on a thread of this JVM, for a command that runs until it is stopped. */
public final class RunningCli implements AutoCloseable {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();
  private final Thread thread;

  public RunningCli(Path manifest) {
    thread =
        new Thread(
            () ->
                exitCode.complete(
                    Cli.run(
                        new PrintStream(out, true, UTF_8),
                        new PrintStream(err, true, UTF_8),
                        TIMINGS,
                        "run",
                        "-f",
                        manifest.toString())));
    thread.start();
  }

  /** Waits until the assertion holds. The command must not end meanwhile. */
  public void until(Runnable assertion) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(150))
        .ignoreExceptionsInstanceOf(IllegalStateException.class)
        .failFast(() -> assertThat(exitCode).as(() -> out() + err.toString(UTF_8)).isNotDone())
        .untilAsserted(assertion::run);
  }

  public void untilOutput(String... texts) {
    until(() -> assertThat(out()).contains(texts));
  }

  public String out() {
    return out.toString(UTF_8);
  }

  public boolean ended() {
    return exitCode.isDone();
  }

  /** Waits for the command to end by itself. */
  public Outcome outcome() {
    return new Outcome(exitCode.orTimeout(3, TimeUnit.MINUTES).join(), out(), err.toString(UTF_8));
  }

  @Override
  public void close() throws InterruptedException {
    thread.interrupt();
    thread.join();
  }
}
