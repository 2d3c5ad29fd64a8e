package io.tableferry.worker.runtime;

import java.util.List;
import java.util.Locale;

/** Formats counts and sizes for messages. */
public final class Numbers {
  private static final List<String> UNITS = List.of("kB", "MB", "GB", "TB", "PB", "EB");

  private Numbers() {}

  public static String number(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  public static String count(long number, String noun) {
    return number(number) + " " + noun + (number == 1 ? "" : "s");
  }

  /** A duration that is only an estimate, so it is rounded to one unit. */
  public static String roughTime(double seconds) {
    if (seconds < 90) {
      return Math.max(1, Math.round(seconds)) + " s";
    } else if (seconds < 90 * 60) {
      return Math.round(seconds / 60) + " min";
    }
    return seconds < 10 * 3600
        ? String.format(Locale.ROOT, "%.1f h", seconds / 3600)
        : number(Math.round(seconds / 3600)) + " h";
  }

  public static String bytes(long bytes) {
    int unit = (int) Math.log10((double) Math.max(1000, bytes)) / 3;
    return String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1000, unit), UNITS.get(unit - 1));
  }
}
