package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Bytes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** Writes rows by COPY, through a buffer of a fixed size however large their values are. */
final class CopyInWriter {
  private static final int BUFFER_BYTES = 1 << 17;

  private static final int SEND_BYTES = 1 << 16;

  private final CopyIn copy;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private int end;

  /** One of COPY's formats. */
  interface Format {
    String name();

    default void start(CopyInWriter out) throws SQLException {}

    void row(Batch batch, int row, CopyInWriter out) throws SQLException;

    default void end(CopyInWriter out) throws SQLException {}
  }

  private CopyInWriter(CopyIn copy) {
    this.copy = copy;
  }

  /** The binary format is quicker, but only the server knows it for the types that are its own. */
  static void load(Session session, TableName table, List<Column> columns, RowReader rows) {
    Format format =
        columns.stream().allMatch(column -> column.type().plain())
            ? new BinaryRows(columns)
            : new TextRows(columns, PostgresCatalog.moneyPoint(session));
    String sql =
        "COPY %s (%s) FROM STDIN (FORMAT %s)"
            .formatted(
                session.dialect().quote(table),
                session.dialect().columnList(columns),
                format.name());
    session.call(
        connection ->
            new CopyInWriter(connection.unwrap(PGConnection.class).getCopyAPI().copyIn(sql))
                .write(format, rows, new Batch(columns.size())));
  }

  private long write(Format format, RowReader rows, Batch batch) throws SQLException {
    format.start(this);
    while (rows.read(batch)) {
      for (int row = 0; row < batch.size(); row++) {
        format.row(batch, row, this);
        if (end >= SEND_BYTES) {
          send();
        }
      }
    }
    format.end(this);
    send();
    return copy.endCopy();
  }

  void putByte(int value) throws SQLException {
    buffer[take(1)] = (byte) value;
  }

  void putShort(int value) throws SQLException {
    Bytes.setShort(buffer, take(Short.BYTES), Short.reverseBytes((short) value));
  }

  void putInt(int value) throws SQLException {
    Bytes.setBigInt(buffer, take(Integer.BYTES), value);
  }

  void putLong(long value) throws SQLException {
    Bytes.setBigLong(buffer, take(Long.BYTES), value);
  }

  void put(byte[] bytes, int from, int length) throws SQLException {
    for (; length > SEND_BYTES; from += SEND_BYTES, length -= SEND_BYTES) {
      System.arraycopy(bytes, from, buffer, take(SEND_BYTES), SEND_BYTES);
    }
    System.arraycopy(bytes, from, buffer, take(length), length);
  }

  /** Where in the buffer the next so many bytes go. */
  private int take(int bytes) throws SQLException {
    if (end > BUFFER_BYTES - bytes) {
      send();
    }
    end += bytes;
    return end - bytes;
  }

  private void send() throws SQLException {
    copy.writeToCopy(buffer, 0, end);
    end = 0;
  }
}
