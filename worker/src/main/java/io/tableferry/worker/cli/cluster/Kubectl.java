package io.tableferry.worker.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Runs the user's own kubectl, which supports every kind of cluster login. */
final class Kubectl {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final PrintStream err;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Default: the context's.")
  private @Nullable String namespace;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The kubeconfig's context. Default: the current one.")
  private @Nullable String context;

  @Option(names = "--kubeconfig", paramLabel = "FILE", description = "Default: as for kubectl.")
  private @Nullable String kubeconfig;

  @Option(
      names = "--kubectl",
      paramLabel = "PROGRAM",
      description = "Default: kubectl, on the PATH.")
  private String program = "kubectl";

  /** A failed call. The message is empty if kubectl has already printed the reason. */
  static final class Failed extends RuntimeException {
    Failed(String message) {
      super(message);
    }
  }

  Kubectl(PrintStream err) {
    this.err = err;
  }

  /** Runs kubectl and parses its output. Returns a missing node if there is no output. */
  JsonNode json(String... arguments) {
    StringBuilder text = new StringBuilder();
    if (!run(
        Stream.concat(Stream.of(arguments), Stream.of("--output=json", "--request-timeout=30s"))
            .toList(),
        text::append)) {
      throw new Failed("");
    }
    try {
      return text.isEmpty() ? MissingNode.getInstance() : JSON.readTree(text.toString());
    } catch (JsonProcessingException e) {
      throw new Failed(program + " printed something other than JSON. Check that it is kubectl.");
    }
  }

  /** Runs kubectl, and returns whether it succeeded. The user can answer its login prompts. */
  boolean run(List<String> arguments, Consumer<String> lines) {
    List<String> command = new ArrayList<>(List.of(program));
    command.addAll(arguments);
    Optional.ofNullable(namespace).ifPresent(value -> command.add("--namespace=" + value));
    Optional.ofNullable(context).ifPresent(value -> command.add("--context=" + value));
    Optional.ofNullable(kubeconfig).ifPresent(value -> command.add("--kubeconfig=" + value));
    Process process;
    try {
      process = new ProcessBuilder(command).redirectInput(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException e) {
      throw new Failed(program + " cannot be started. Install it, or name it with --kubectl.");
    }
    FutureTask<Long> errors = new FutureTask<>(() -> process.getErrorStream().transferTo(err));
    new Thread(errors).start();
    try (BufferedReader output = process.inputReader(UTF_8)) {
      output.lines().forEach(lines);
      errors.get();
      return process.waitFor() == 0;
    } catch (IOException | ExecutionException e) {
      throw new Failed(program + " ended its output unexpectedly. Try again.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failed("interrupted.");
    } finally {
      process.destroy();
    }
  }
}
