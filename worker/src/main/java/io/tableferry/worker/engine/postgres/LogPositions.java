package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.LogPosition;
import java.util.HexFormat;

/**
 * Converts between LSNs and positions. There are two kinds of position:
 *
 * <ul>
 *   <li>A transaction's position is the LSN at which its commit record starts, which is the same
 *       each time that the WAL is decoded. WAL records are aligned, so it is even.
 *   <li>A marker is a logical message that Tableferry writes to the WAL. Its position is the LSN of
 *       the message's last byte, so it is odd.
 * </ul>
 */
final class LogPositions {
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private LogPositions() {}

  static LogPosition of(long lsn) {
    return new LogPosition(HEX.toHexDigits(lsn));
  }

  static LogPosition marker(long endOfMessage) {
    return of(endOfMessage - 1);
  }

  static long lsn(LogPosition position) {
    return HexFormat.fromHexDigitsToLong(position.text());
  }

  static boolean isCommit(long lsn) {
    return lsn % 2 == 0;
  }
}
