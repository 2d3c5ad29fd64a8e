package io.tableferry.api;

import java.math.BigDecimal;
import java.util.Locale;

/** Sizes as Kubernetes writes them, such as 500Mi or 1.5G. */
public final class ByteSizes {
  /** A unit is required, since a bare 50 is more likely a mistake than 50 bytes. */
  static final String PATTERN =
      "^([1-9][0-9]{0,5}([.][0-9]{1,3})?|0[.][1-9][0-9]{0,2})([KMGT]i|[kMGT])$";

  private static final String PREFIXES = "KMGT";

  private ByteSizes() {}

  static long parse(String size) {
    boolean binary = size.endsWith("i");
    int unit = size.length() - (binary ? 2 : 1);
    int power = 1 + PREFIXES.indexOf(Character.toUpperCase(size.charAt(unit)));
    return new BigDecimal(size.substring(0, unit))
        .multiply(BigDecimal.valueOf(binary ? 1024 : 1000).pow(power))
        .longValue();
  }

  /** Formats a size for a message, such as "1.5 GiB". */
  public static String describe(long bytes) {
    int power = 1;
    while (power < PREFIXES.length() && bytes >= 1L << (10 * (power + 1))) {
      power++;
    }
    return String.format(
        Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), PREFIXES.charAt(power - 1));
  }
}
