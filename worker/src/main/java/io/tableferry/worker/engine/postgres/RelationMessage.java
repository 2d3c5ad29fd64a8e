package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** pgoutput's list of a table's columns. It applies to the table's changes that follow it. */
record RelationMessage(long oid, List<Field> fields) {
  /**
   * @param identity whether the column is in the replica identity, so that its old value is sent
   * @param type the OID of the column's type
   * @param modifier the column's atttypmod, which holds its length or precision
   */
  record Field(String name, boolean identity, long type, int modifier) {}

  /** Reads what follows the byte that gives the message's type. */
  static RelationMessage parse(ByteBuffer message) {
    long oid = Integer.toUnsignedLong(message.getInt());
    string(message); // skip the schema's name
    string(message); // skip the table's name
    message.get(); // skip the kind of replica identity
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

  /** Reads a string that ends with a zero byte. */
  static String string(ByteBuffer message) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (byte next = message.get(); next != 0; next = message.get()) {
      bytes.write(next);
    }
    return bytes.toString(UTF_8);
  }
}
