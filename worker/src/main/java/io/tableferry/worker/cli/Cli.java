package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.worker.cli.cluster.LogsCommand;
import io.tableferry.worker.cli.cluster.ResumeCommand;
import io.tableferry.worker.cli.cluster.RetryCommand;
import io.tableferry.worker.cli.cluster.RunNowCommand;
import io.tableferry.worker.cli.cluster.StatusCommand;
import io.tableferry.worker.cli.cluster.SuspendCommand;
import io.tableferry.worker.runtime.Timings;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The {@code tableferry} command. */
@Command(
    name = "tableferry",
    description = "Moves tables between databases, and proves that they arrived intact.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Cli.Version.class)
public final class Cli {

  final Logins logins;

  Cli(Map<String, String> environment) {
    logins = new Logins(environment, Logins::askOnTerminal);
  }

  /** Runs the command that the arguments name, and returns its exit code. */
  public static int run(PrintStream out, PrintStream err, Timings timings, String... arguments) {
    return run(out, err, timings, System.getenv(), arguments);
  }

  static int run(
      PrintStream out,
      PrintStream err,
      Timings timings,
      Map<String, String> environment,
      String... arguments) {
    List<Object> commands =
        List.of(
            new InitCommand(out, err),
            new PlanCommand(out, err),
            new CheckCommand(out, err, timings),
            new RunCommand(out, err, timings),
            new VerifyCommand(out, err, timings),
            new SignOffCommand(out, err, timings),
            new CleanCommand(out, err),
            LocalStatusCommand.isAskedFor(arguments)
                ? new LocalStatusCommand(out, err)
                : new StatusCommand(out, err),
            new LogsCommand(out, err),
            new RetryCommand(out, err),
            new RunNowCommand(out, err),
            new SuspendCommand(out, err),
            new ResumeCommand(out, err));
    // Register only the named subcommand: picocli reads options by reflection, which is slow.
    String first = arguments.length == 0 ? "" : arguments[0];
    List<Object> named =
        commands.stream()
            .filter(command -> command.getClass().getAnnotation(Command.class).name().equals(first))
            .toList();
    CommandLine line = new CommandLine(new Cli(environment));
    (named.isEmpty() ? commands : named).forEach(line::addSubcommand);
    CommandLine.IParameterExceptionHandler usual = line.getParameterExceptionHandler();
    return line.setExpandAtFiles(false)
        .setParameterExceptionHandler(
            (error, all) -> usual.handleParseException(withoutValues(error, all), all))
        .setOut(new PrintWriter(out, true, UTF_8))
        .setErr(new PrintWriter(err, true, UTF_8))
        .execute(arguments);
  }

  /** picocli quotes the arguments that it does not expect, and a URL may hold a password. */
  private static ParameterException withoutValues(ParameterException error, String[] arguments) {
    if (Stream.of(arguments).noneMatch(it -> it.equals("init") || it.contains("://"))) {
      return error;
    }
    String message = String.valueOf(error.getMessage());
    for (String argument : arguments) {
      if (!argument.matches("-[a-zA-Z]|--[-a-z]+")) {
        message = message.replace("'" + argument + "'", "'***'");
      }
    }
    return new ParameterException(error.getCommandLine(), message);
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      String version = Cli.class.getPackage().getImplementationVersion();
      return new String[] {"tableferry " + requireNonNullElse(version, "(unpackaged)")};
    }
  }
}
