package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.LogPosition;
import java.util.HexFormat;

/**
 * A transaction's position is where its commit record starts, which is the same on every replay.
 * Records are aligned, so such a position is even. A mark's is odd: the last byte of a message that
 * we have logged.
 */
final class LogPositions {
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private LogPositions() {}

  static LogPosition of(long lsn) {
    return new LogPosition(HEX.toHexDigits(lsn));
  }

  static LogPosition mark(long endOfMessage) {
    return of(endOfMessage - 1);
  }

  static long lsn(LogPosition position) {
    return HexFormat.fromHexDigitsToLong(position.text());
  }

  static boolean isCommit(long lsn) {
    return lsn % 2 == 0;
  }
}
