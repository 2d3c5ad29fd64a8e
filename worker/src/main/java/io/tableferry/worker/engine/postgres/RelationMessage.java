package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** pgoutput's description of a table, which holds for the events that follow it. */
record RelationMessage(long oid, List<Field> fields) {
  /** No real schema's name can begin with pg_. */
  static final String ALIAS_SCHEMA = "pg_tableferry";

  private static final int TEXT = 25;

  /** The identity's are those that an update or delete has of the old row. */
  record Field(String name, boolean identity, long type, int modifier) {}

  static RelationMessage parse(ByteBuffer message) {
    message.get();
    long oid = Integer.toUnsignedLong(message.getInt());
    string(message); // schema
    string(message); // name
    message.get(); // kind of replica identity
    List<Field> fields = new ArrayList<>();
    for (int left = message.getShort(); left > 0; left--) {
      boolean identity = (message.get() & 1) != 0;
      fields.add(
          new Field(
              string(message),
              identity,
              Integer.toUnsignedLong(message.getInt()),
              message.getInt()));
    }
    return new RelationMessage(oid, fields);
  }

  static String string(ByteBuffer message) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (byte next = message.get(); next != 0; next = message.get()) {
      bytes.write(next);
    }
    return bytes.toString(UTF_8);
  }

  /**
   * The same message for a table of another name, whose columns are numbered, and all of type text.
   */
  ByteBuffer asText(String alias) {
    ByteBuffer message = ByteBuffer.allocate(64 + 16 * fields.size());
    message
        .put((byte) 'R')
        .putInt((int) oid)
        .put((ALIAS_SCHEMA + '\0' + alias + '\0').getBytes(UTF_8));
    message.put((byte) 'd').putShort((short) fields.size());
    for (int index = 0; index < fields.size(); index++) {
      message.put((byte) 0).put(("c" + index + '\0').getBytes(UTF_8)).putInt(TEXT).putInt(-1);
    }
    return message.flip();
  }
}
