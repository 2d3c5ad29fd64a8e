package io.tableferry.testkit.tds.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.testkit.tds.values.Kind.Family;

/**
 * A type with its arguments.
 *
 * @param size the declared length or precision, {@link #MAX}, or 0 if the kind takes none
 */
public record SqlType(Kind kind, int size, int scale, Collation collation) {
  public static final int MAX = -1;
  public static final SqlType INT = of(Kind.INT);
  public static final SqlType BIGINT = of(Kind.BIGINT);
  public static final SqlType NAME = of(Kind.NVARCHAR, 128, 0);
  public static final SqlType LONG_TEXT = of(Kind.NVARCHAR, MAX, 0);

  public static SqlType of(Kind kind, int size, int scale) {
    return new SqlType(kind, size, scale, Collation.DEFAULT);
  }

  /** The type that a kind's name stands for without arguments. */
  public static SqlType of(Kind kind) {
    return switch (kind) {
      case BINARY, VARBINARY, CHAR, VARCHAR, NCHAR, NVARCHAR -> of(kind, 1, 0);
      case IMAGE, TEXT, NTEXT, XML, JSON, GEOMETRY, GEOGRAPHY -> of(kind, MAX, 0);
      case TIMESTAMP -> of(kind, 8, 0);
      case SMALLMONEY -> of(kind, 10, 4);
      case MONEY -> of(kind, 19, 4);
      case DECIMAL, NUMERIC -> of(kind, 18, 0);
      case DATETIME -> of(kind, 0, 3);
      case TIME, DATETIME2, DATETIMEOFFSET -> of(kind, 0, 7);
      default -> of(kind, 0, 0);
    };
  }

  /** A vector's size is in bytes: a header, and a float for each dimension. */
  public static SqlType vector(int dimensions) {
    return of(Kind.VECTOR, 8 + 4 * dimensions, 0);
  }

  public Family family() {
    return kind.family;
  }

  public SqlType collate(Collation other) {
    return new SqlType(kind, size, scale, other);
  }

  /** The most bytes that a text or binary value takes, or {@link #MAX}. */
  public int maxBytes() {
    return size != MAX && kind.isUnicode() ? 2 * size : size;
  }

  /**
   * Encodes text as the server stores it. Unpaired surrogates are kept; a Charset would replace
   * them.
   */
  public byte[] encode(String text) {
    if (kind == Kind.JSON) {
      return text.getBytes(UTF_8);
    } else if (!kind.isUnicode()) {
      return collation.encode(text);
    }
    byte[] bytes = new byte[2 * text.length()];
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      bytes[2 * i] = (byte) c;
      bytes[2 * i + 1] = (byte) (c >> 8);
    }
    return bytes;
  }

  public String decode(byte[] bytes) {
    if (kind == Kind.JSON) {
      return new String(bytes, UTF_8);
    } else if (!kind.isUnicode()) {
      return collation.decode(bytes);
    }
    char[] chars = new char[bytes.length / 2];
    for (int i = 0; i < chars.length; i++) {
      chars[i] = (char) ((bytes[2 * i] & 0xFF) | (bytes[2 * i + 1] << 8));
    }
    return new String(chars);
  }
}
