package io.tableferry.worker.support.changetable;

import com.google.common.base.Strings;
import java.math.BigInteger;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** LSNs as text. With the same number of hex digits, they sort as the log does. */
public final class Lsns {
  private final int bytes;

  public Lsns(int bytes) {
    this.bytes = bytes;
  }

  /** NULL is zero. */
  public String of(byte @Nullable [] lsn) {
    return padded(lsn == null ? "" : HexFormat.of().formatHex(lsn));
  }

  public String zero() {
    return padded("");
  }

  public String plus(String lsn, int steps) {
    return padded(new BigInteger(lsn, 16).add(BigInteger.valueOf(steps)).toString(16));
  }

  public static byte[] bytes(String lsn) {
    return HexFormat.of().parseHex(lsn);
  }

  public static boolean isAfter(String lsn, String other) {
    return lsn.compareTo(other) > 0;
  }

  public static String later(String lsn, String other) {
    return isAfter(lsn, other) ? lsn : other;
  }

  private String padded(String digits) {
    return Strings.padStart(digits, 2 * bytes, '0');
  }
}
