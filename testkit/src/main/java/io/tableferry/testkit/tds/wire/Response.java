package io.tableferry.testkit.tds.wire;

import com.google.common.base.Ascii;
import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the server's tokens, cut into packets. */
public final class Response {
  public static final int DONE = 0xFD;
  public static final int DONE_PROCEDURE = 0xFE;
  public static final int DONE_IN_PROCEDURE = 0xFF;

  public static final int FAILED = 0x02;
  public static final int COUNTED = 0x10;
  public static final int ATTENDED = 0x20;

  private static final int MORE = 0x01;
  private static final int HEADER = 8;

  private record Done(int token, int status, int command, long rows) {}

  private final OutputStream out;
  private final int sessionId;
  private byte[] packet = new byte[4096];
  private int used = HEADER;
  private int sent;

  /**
   * The last DONE token. It must say whether more follows, so it is not written until that is
   * known.
   */
  private @Nullable Done pending;

  public Response(OutputStream out, int sessionId) {
    this.out = out;
    this.sessionId = sessionId;
  }

  void preloginAnswer(boolean encrypt) throws IOException {
    // Two options: version 16.0, and encryption on or not supported.
    bytes(
        HexFormat.of()
            .parseHex(
                "00000b0006" + "0100110001" + "ff" + "100003e80000" + (encrypt ? "01" : "02")));
    end();
  }

  /**
   * {@code newTypes} announces the types json and vector, which the driver asks about by default.
   */
  public void loginAnswer(String database, Login login, boolean newTypes) throws IOException {
    int packetSize = login.packetSize();
    environment(1, database);
    token(0xE3).number(8, 2).u8(7).u8(5).bytes(WireType.collation(Collation.DEFAULT)).u8(0);
    String product = "Microsoft SQL Server";
    token(0xAD).number(10 + 2L * product.length(), 2).u8(1).number(0x04000074, 4);
    name(product).u8(16).u8(0).u8(3).u8(0xE8);
    if (newTypes || login.token() != null) {
      token(0xAE);
      if (login.token() != null) {
        u8(Login.FEDERATED_AUTHENTICATION).number(0, 4);
      }
      if (newTypes) {
        u8(0x0D).number(1, 4).u8(1).u8(0x0E).number(1, 4).u8(1);
      }
      u8(0xFF);
    }
    environment(4, Integer.toString(packetSize));
    done(DONE, 0, 0, 0);
    end();
    packet = new byte[packetSize];
  }

  private void environment(int what, String value) throws IOException {
    token(0xE3).number(3 + 2L * value.length(), 2).u8(what).name(value).u8(0);
  }

  public void transactionBegan() throws IOException {
    token(0xE3).number(11, 2).u8(8).u8(8).number(sessionId, 8).u8(0);
  }

  public void transactionEnded(boolean committed) throws IOException {
    token(0xE3).number(11, 2).u8(committed ? 9 : 10).u8(0).u8(8).number(sessionId, 8);
  }

  public void error(SqlError error) throws IOException {
    String message = Ascii.truncate(String.valueOf(error.getMessage()), 2047, "...");
    token(0xAA).number(14 + 2L * message.length(), 2).number(error.number(), 4).u8(1).u8(16);
    number(message.length(), 2).bytes(SqlType.NAME.encode(message)).name("").name("").number(1, 4);
  }

  /**
   * Starts a result.
   *
   * @param flags 1 for nullable, 0x10 for identity and 0x20 for computed
   */
  public void columns(List<String> names, List<WireType> types, List<Integer> flags)
      throws IOException {
    token(0x81).number(names.size(), 2);
    for (int i = 0; i < names.size(); i++) {
      types.get(i).describe(this, flags.get(i));
      name(names.get(i));
    }
  }

  public void row(List<WireType> types, @Nullable Object[] values) throws IOException {
    token(0xD1);
    for (int i = 0; i < values.length; i++) {
      ValueWriter.write(this, types.get(i), values[i]);
    }
  }

  public void returnStatus() throws IOException {
    token(0x79).number(0, 4);
  }

  /** Writes the output parameter in which sp_prepexec returns the statement's handle. */
  public void returnHandle(long handle) throws IOException {
    WireType type = WireType.of(SqlType.INT);
    token(0xAC).number(0, 2).name("").u8(1);
    type.describe(this, 0);
    ValueWriter.write(this, type, handle);
  }

  public void done(int token, int status, int command, long rows) throws IOException {
    writePending(MORE);
    pending = new Done(token, status, command, rows);
  }

  /** Ends the message. */
  public void end() throws IOException {
    writePending(0);
    send(1);
    sent = 0;
  }

  private Response token(int token) throws IOException {
    writePending(MORE);
    return u8(token);
  }

  private void writePending(int more) throws IOException {
    Done done = pending;
    if (done != null) {
      pending = null;
      u8(done.token())
          .number(done.status() | more, 2)
          .number(done.command(), 2)
          .number(done.rows(), 8);
    }
  }

  Response name(String name) throws IOException {
    return u8(name.length()).bytes(SqlType.NAME.encode(name));
  }

  Response u8(int value) throws IOException {
    if (used == packet.length) {
      send(0);
    }
    packet[used++] = (byte) value;
    return this;
  }

  Response number(long value, int length) throws IOException {
    for (int i = 0; i < length; i++) {
      u8((int) (value >> (8 * i)));
    }
    return this;
  }

  Response bytes(byte[] bytes) throws IOException {
    for (int done = 0; done < bytes.length; ) {
      if (used == packet.length) {
        send(0);
      }
      int count = Math.min(bytes.length - done, packet.length - used);
      System.arraycopy(bytes, done, packet, used, count);
      used += count;
      done += count;
    }
    return this;
  }

  private void send(int status) throws IOException {
    ByteBuffer.wrap(packet)
        .put((byte) 4)
        .put((byte) status)
        .putShort((short) used)
        .putShort((short) sessionId)
        .put((byte) ++sent);
    out.write(packet, 0, used);
    used = HEADER;
  }
}
