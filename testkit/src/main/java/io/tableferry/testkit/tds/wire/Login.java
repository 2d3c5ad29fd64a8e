package io.tableferry.testkit.tds.wire;

import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The fields of a LOGIN7 message. */
public record Login(
    String user,
    String password,
    String application,
    String database,
    int packetSize,
    @Nullable String token) {
  static final int FEDERATED_AUTHENTICATION = 2;

  public static Login read(Request request) throws IOException {
    ByteBuffer message = ByteBuffer.wrap(request.rest()).order(ByteOrder.LITTLE_ENDIAN);
    byte[] password = field(message, 44);
    for (int i = 0; i < password.length; i++) {
      int swapped = (password[i] ^ 0xA5) & 0xFF;
      password[i] = (byte) ((swapped << 4) | (swapped >> 4));
    }
    return new Login(
        SqlType.NAME.decode(field(message, 40)),
        SqlType.NAME.decode(password),
        SqlType.NAME.decode(field(message, 48)),
        SqlType.NAME.decode(field(message, 68)),
        Math.max(512, Math.min(32767, message.getInt(8))),
        token(message));
  }

  /** The Entra token in the message's feature extensions, or null if there is none. */
  private static @Nullable String token(ByteBuffer message) {
    if ((message.get(27) & 0x10) == 0) {
      return null;
    }
    for (int at = message.getInt(message.getChar(56));
        message.get(at) != -1;
        at += 5 + message.getInt(at + 1)) {
      if (message.get(at) == FEDERATED_AUTHENTICATION) {
        byte[] token = new byte[message.getInt(at + 6)];
        message.get(at + 10, token);
        return SqlType.NAME.decode(token);
      }
    }
    return null;
  }

  private static byte[] field(ByteBuffer message, int at) {
    byte[] field = new byte[2 * message.getChar(at + 2)];
    message.get(message.getChar(at), field);
    return field;
  }
}
