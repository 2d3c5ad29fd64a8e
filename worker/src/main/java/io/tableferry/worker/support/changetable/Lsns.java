package io.tableferry.worker.support.changetable;

import com.google.common.base.Strings;
import io.tableferry.worker.model.LogPosition;
import java.math.BigInteger;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Log sequence numbers (LSNs) as hex text. All LSNs of one engine have the same length, so the
 * texts sort in log order. A {@link LogPosition} is an LSN, to which an engine may add {@code @}
 * and a suffix.
 */
public final class Lsns {
  private final int bytes;

  public Lsns(int bytes) {
    this.bytes = bytes;
  }

  /** The LSN as hex text. NULL becomes the zero LSN. */
  public String of(byte @Nullable [] lsn) {
    return padded(lsn == null ? "" : HexFormat.of().formatHex(lsn));
  }

  public String zero() {
    return padded("");
  }

  public String previous(String lsn) {
    return padded(new BigInteger(lsn, 16).subtract(BigInteger.ONE).toString(16));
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

  public static String lsnOf(LogPosition position) {
    return position.text().split("@", 2)[0];
  }

  /** The position with another LSN and the same suffix. */
  static LogPosition withLsn(LogPosition position, String lsn) {
    return new LogPosition(lsn + position.text().substring(lsnOf(position).length()));
  }

  private String padded(String digits) {
    return Strings.padStart(digits, 2 * bytes, '0');
  }
}
