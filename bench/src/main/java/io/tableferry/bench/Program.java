package io.tableferry.bench;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A command that is measured as a whole process, from its launch to its exit. */
record Program(List<String> command, Map<String, String> environment) {
  private static final Pattern TIME = Pattern.compile("(\\d+)m([\\d.]+)s");
  private static final Pattern PEAK = Pattern.compile("VmHWM:\\s*(\\d+) kB");

  static Program java(
      String classPath,
      List<String> options,
      Class<?> main,
      List<String> arguments,
      Map<String, String> environment) {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Duser.timezone=UTC"));
    command.addAll(options);
    command.addAll(List.of("-cp", classPath, main.getName()));
    command.addAll(arguments);
    return new Program(command, environment);
  }

  /** Starts the program, with its output in the log. */
  Process start(Path log) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.directory(requireNonNull(log.getParent()).toFile()).environment().putAll(environment);
    return builder.start();
  }

  /** Runs the program to its end, and throws if it fails. */
  Usage measure(Path log) throws IOException, InterruptedException {
    // The shell knows its children's CPU time exactly, even after they have ended.
    List<String> timed =
        new ArrayList<>(List.of("bash", "-c", "\"$@\" || exit; LC_ALL=C; times", "bash"));
    timed.addAll(command);
    long start = System.nanoTime();
    Process process = new Program(timed, environment).start(log);
    long peak = 0;
    while (!process.waitFor(100, TimeUnit.MILLISECONDS)) {
      peak = Math.max(peak, peakBelow(process.pid()));
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    List<String> lines = Files.readAllLines(log);
    if (process.exitValue() != 0) {
      throw new IllegalStateException(
          command.get(0)
              + " failed:\n"
              + String.join("\n", lines.subList(Math.max(0, lines.size() - 40), lines.size())));
    }
    double cpu =
        TIME.matcher(lines.get(lines.size() - 1))
            .results()
            .mapToDouble(
                time -> 60 * Double.parseDouble(time.group(1)) + Double.parseDouble(time.group(2)))
            .sum();
    return new Usage(seconds, cpu, peak);
  }

  /** The sum of the resident peaks that Linux has recorded for a process's living descendants. */
  private static long peakBelow(long pid) {
    long sum = 0;
    try {
      for (String child :
          Splitter.on(' ')
              .omitEmptyStrings()
              .split(Files.readString(Path.of("/proc/" + pid + "/task/" + pid + "/children")))) {
        sum += peakOf(Long.parseLong(child)) + peakBelow(Long.parseLong(child));
      }
    } catch (IOException e) {
      // The process has just ended, so the previous reading is its peak.
    }
    return sum;
  }

  static long peakOf(long pid) throws IOException {
    Matcher peak = PEAK.matcher(Files.readString(Path.of("/proc/" + pid + "/status")));
    return peak.find() ? 1024 * Long.parseLong(peak.group(1)) : 0;
  }
}
