package io.tableferry.testkit.tds.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * Minimal support for types with an internal structure. A spatial value is stored as its bytes, and
 * only its header is checked. A vector is stored in its wire format, and a hierarchyid as the text
 * of its path.
 */
final class OpaqueValues {
  private OpaqueValues() {}

  static Object from(byte[] value, SqlType from, SqlType to) {
    if (isSpatial(from) && to.kind() == Kind.VARBINARY && to.size() == SqlType.MAX) {
      return value;
    } else if (from.kind() == Kind.HIERARCHYID && to.kind() == Kind.NVARCHAR) {
      return new String(value, UTF_8);
    }
    throw SqlError.unknown("this conversion of a " + from.kind().sqlName());
  }

  static byte[] to(Object value, SqlType to) {
    if (isSpatial(to) && value instanceof byte[] bytes) {
      // An SRID, a version and flags come first.
      if (bytes.length < 6 || bytes[4] < 1 || bytes[4] > 2) {
        throw invalid(to);
      }
      return bytes;
    } else if (to.kind() == Kind.HIERARCHYID && value instanceof String path) {
      if (!path.matches("/(-?\\d+(\\.-?\\d+)*/)*")) {
        throw invalid(to);
      }
      return path.getBytes(UTF_8);
    } else if (to.kind() == Kind.VECTOR && value instanceof String array) {
      return vector(array, to);
    }
    throw SqlError.unknown("this conversion to a " + to.kind().sqlName());
  }

  /**
   * A real server rewrites JSON, such as its white space. Only text that it would not change is
   * accepted.
   */
  static String json(String text) {
    String structure = text.replaceAll("\"[^\"\\\\]*\"", "");
    if (!structure.matches("[\\[{]([\\[\\]{}:,0-9]|true|false|null)*[]}]")) {
      throw SqlError.unknown("JSON that the server might rewrite or refuse");
    }
    return text;
  }

  private static byte[] vector(String array, SqlType type) {
    List<String> numbers = Splitter.on(',').splitToList(array.replaceAll("[\\[\\] ]", ""));
    if (!SqlType.vector(numbers.size()).equals(type)) {
      throw new SqlError(42204, "The vector dimensions do not match.");
    }
    ByteBuffer bytes = ByteBuffer.allocate(type.size()).order(ByteOrder.LITTLE_ENDIAN);
    bytes.put((byte) 0xA9).put((byte) 1).putShort((short) numbers.size()).putInt(0);
    numbers.forEach(number -> bytes.putFloat(Float.parseFloat(number)));
    return bytes.array();
  }

  private static boolean isSpatial(SqlType type) {
    return type.kind() == Kind.GEOMETRY || type.kind() == Kind.GEOGRAPHY;
  }

  private static SqlError invalid(SqlType type) {
    return new SqlError(
        6522,
        "A .NET Framework error occurred during execution of user-defined routine or aggregate \""
            + type.kind().sqlName()
            + "\".");
  }
}
