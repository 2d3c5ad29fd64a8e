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

  public static String bytes(long bytes) {
    int unit = (int) Math.log10((double) Math.max(1000, bytes)) / 3;
    return String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1000, unit), UNITS.get(unit - 1));
  }
}
