package io.tableferry.worker;

import io.tableferry.contract.MigrationException;
import io.tableferry.worker.cli.Cli;
import io.tableferry.worker.pod.PodMain;
import io.tableferry.worker.pod.ProcessSetup;
import java.time.ZoneOffset;
import java.util.TimeZone;

/** The entry point of the {@code tableferry} command. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    // Some drivers pass dates through the JVM's zone, where daylight saving would shift them.
    TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
    boolean inPod = arguments.length == 1 && arguments[0].equals("pod");
    System.exit(inPod ? PodMain.run(System.getenv()) : runCommand(arguments));
  }

  private static int runCommand(String[] arguments) {
    try {
      ProcessSetup.adopt(System.getenv());
    } catch (MigrationException e) {
      System.err.println("error: " + e.failure().message());
      return 2;
    }
    return Cli.run(System.out, System.err, arguments);
  }
}
