package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnVector;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Diagnostics;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** Reads a query's rows by binary COPY. The server sends each row as one message. */
final class CopyOutReader implements RowReader {
  private final Session session;
  private final Runnable onClose;
  private final ColumnType.Kind[] kinds;
  private final int[] prefixLengths;
  private final List<String> names;
  private final @Nullable RawText rawText;
  private final CopyOut copy;
  private final Diagnostics.Timer timer;
  private final byte[] numericText = new byte[BinaryFormat.MAX_NUMERIC_TEXT];
  private int headerLength = BinaryFormat.HEADER.length();
  private byte @Nullable [] waiting;
  private boolean ended;

  CopyOutReader(Session session, List<Column> columns, String from, Runnable onClose) {
    this.session = session;
    this.onClose = onClose;
    kinds = columns.stream().map(column -> column.type().kind()).toArray(ColumnType.Kind[]::new);
    prefixLengths = BinaryFormat.prefixLengths(columns);
    names = columns.stream().map(column -> session.dialect().quote(column.name())).toList();
    rawText = RawText.of(session.call(CopyOutReader::serverEncoding)).orElse(null);
    String list =
        IntStream.range(0, kinds.length)
            .mapToObj(index -> expression(columns.get(index).type(), names.get(index)))
            .collect(joining(", "));
    String sql = "COPY (SELECT " + list + " FROM " + from + ") TO STDOUT (FORMAT binary)";
    copy =
        session.callLongRunning(
            sql,
            session.timed(
                sql,
                connection -> connection.unwrap(PGConnection.class).getCopyAPI().copyOut(sql)));
    timer = session.startTimer(sql);
  }

  /** Sends no query, because the server has reported its encoding at login. */
  static String serverEncoding(Connection connection) throws SQLException {
    return String.valueOf(
        connection.unwrap(PGConnection.class).getParameterStatus("server_encoding"));
  }

  private String expression(ColumnType type, String quotedName) {
    return rawText != null && type.family() == ColumnType.Family.TEXT
        ? RawText.expression(quotedName)
        : PostgresTypes.expression(type, quotedName);
  }

  @Override
  public boolean read(Batch batch) {
    batch.clear();
    try {
      // Read past COPY's trailer. Only the end of the statement proves that no row is missing.
      while (!ended && !batch.full()) {
        byte[] message = waiting == null ? nextMessage() : waiting;
        ended = message == null;
        // A large row is put first in the next batch, which can then use the driver's array without
        // a copy. The driver keeps that array in memory anyway, until it reads the next row.
        waiting =
            message != null && message.length > ColumnVector.LARGE_BYTES && batch.size() > 0
                ? message
                : null;
        if (waiting != null) {
          break;
        }
        if (message != null) {
          readRow(message, headerLength, batch);
          headerLength = 0;
        }
      }
    } catch (SQLException e) {
      throw session.translate(e);
    }
    return batch.size() > 0;
  }

  private byte @Nullable [] nextMessage() throws SQLException {
    try {
      return copy.readFromCopy();
    } catch (OutOfMemoryError e) {
      throw Batch.rowTooLarge(); // the driver allocates a whole row before we can check its size
    }
  }

  private void readRow(byte[] in, int from, Batch batch) {
    if (Bytes.getBigShort(in, from) == BinaryFormat.TRAILER) {
      return;
    }
    int at = from + Short.BYTES;
    for (int column = 0; column < kinds.length; column++) {
      int length = Bytes.getBigInt(in, at);
      at += Integer.BYTES;
      if (length == BinaryFormat.NULL_LENGTH) {
        batch.column(column).setNull();
      } else {
        readValue(in, at, length, column, batch.column(column));
        at += length;
      }
    }
    batch.endRow();
  }

  private void readValue(byte[] in, int at, int length, int column, ColumnVector into) {
    switch (kinds[column]) {
      case BOOLEAN -> into.setLong(in[at]);
      case TINYINT, SMALLINT -> into.setLong(Bytes.getBigShort(in, at));
      case INTEGER -> into.setLong(Bytes.getBigInt(in, at));
      case BIGINT -> into.setLong(Bytes.getBigLong(in, at));
      case REAL -> into.setDouble(Float.intBitsToFloat(Bytes.getBigInt(in, at)));
      case DOUBLE -> into.setDouble(Double.longBitsToDouble(Bytes.getBigLong(in, at)));
      case DECIMAL ->
          into.setBytes(numericText, 0, BinaryFormat.numericToText(in, at, numericText));
      case BINARY, VARBINARY, UUID -> into.keepBytes(in, at, length);
      case CHAR, VARCHAR, JSON, XML -> {
        if (rawText != null) {
          rawText.read(in, at, length, names.get(column), into);
        } else {
          into.keepBytes(in, at + prefixLengths[column], length - prefixLengths[column]);
        }
      }
      case DATE -> into.setLong(days(Bytes.getBigInt(in, at)));
      case TIME -> setMicros(Bytes.getBigLong(in, at), 0, into);
      case TIMESTAMP, TIMESTAMP_TZ ->
          setMicros(Bytes.getBigLong(in, at), BinaryFormat.EPOCH_SECONDS, into);
    }
  }

  private static long days(int days) {
    return switch (days) {
      case Integer.MAX_VALUE -> ColumnVector.INFINITY;
      case Integer.MIN_VALUE -> ColumnVector.MINUS_INFINITY;
      default -> (long) days + BinaryFormat.EPOCH_DAYS;
    };
  }

  private static void setMicros(long micros, long epoch, ColumnVector into) {
    if (micros == ColumnVector.INFINITY || micros == ColumnVector.MINUS_INFINITY) {
      into.setTime(micros, 0, 0);
    } else {
      into.setTime(
          Math.floorDiv(micros, 1_000_000) + epoch, Math.floorMod(micros, 1_000_000) * 1000, 0);
    }
  }

  @Override
  public void close() {
    timer.stop(ended ? "all rows read" : "reading stopped");
    if (!ended) {
      session.close(); // the driver accepts no other statement until a COPY has ended
    }
    onClose.run();
  }
}
