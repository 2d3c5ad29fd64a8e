package io.tableferry.testkit.tds.wire;

import io.tableferry.testkit.tds.values.Collation;
import io.tableferry.testkit.tds.values.Kind;
import io.tableferry.testkit.tds.values.Kind.Family;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * A type as the protocol's TYPE_INFO describes it.
 *
 * @param fixedLength the size in bytes of a value that is sent without a length prefix, or 0
 */
public record WireType(SqlType type, int fixedLength) {

  public static WireType of(SqlType type) {
    return new WireType(type, 0);
  }

  public static WireType read(Request in) throws IOException {
    int code = in.u8();
    return switch (code) {
      case 0x26 ->
          of(
              SqlType.of(
                  switch (in.u8()) {
                    case 1 -> Kind.TINYINT;
                    case 2 -> Kind.SMALLINT;
                    case 4 -> Kind.INT;
                    default -> Kind.BIGINT;
                  }));
      case 0x24 -> sized(in, Kind.UNIQUEIDENTIFIER, Kind.UNIQUEIDENTIFIER);
      case 0x68 -> sized(in, Kind.BIT, Kind.BIT);
      case 0x6D -> sized(in, Kind.REAL, Kind.FLOAT);
      case 0x6E -> sized(in, Kind.SMALLMONEY, Kind.MONEY);
      case 0x6F -> sized(in, Kind.SMALLDATETIME, Kind.DATETIME);
      case 0x32 -> new WireType(SqlType.of(Kind.BIT), 1);
      case 0x30, 0x34, 0x38, 0x3A, 0x3B, 0x3C, 0x3D, 0x3E, 0x7A, 0x7F -> {
        SqlType type = SqlType.of(kind(code));
        yield new WireType(type, of(type).length());
      }
      case 0x6A, 0x6C -> {
        in.u8();
        yield of(SqlType.of(kind(code), in.u8(), in.u8()));
      }
      case 0xF5 -> {
        SqlType type = SqlType.of(Kind.VECTOR, in.u16(), 0);
        if (in.u8() != 0) {
          throw SqlError.unknown("vectors of float16");
        }
        yield of(type);
      }
      case 0x28 -> of(SqlType.of(Kind.DATE));
      case 0x29, 0x2A, 0x2B -> of(SqlType.of(kind(code), 0, in.u8()));
      case 0xA5, 0xAD, 0xA7, 0xAF, 0xE7, 0xEF -> variable(in, kind(code));
      default -> throw SqlError.unknown("the wire type 0x" + Integer.toHexString(code));
    };
  }

  /** For most types, the code on the wire is the ID in the catalog. */
  private static Kind kind(int code) {
    return Arrays.stream(Kind.values()).filter(kind -> kind.id == code).findFirst().orElseThrow();
  }

  private static WireType sized(Request in, Kind ofFourBytes, Kind other) throws IOException {
    return of(SqlType.of(in.u8() == 4 ? ofFourBytes : other));
  }

  private static WireType variable(Request in, Kind kind) throws IOException {
    int bytes = in.u16();
    if (bytes > 8000 && bytes != 0xFFFF) {
      throw new SqlError(2717, "The size (" + bytes + ") exceeds the maximum allowed (8000).");
    }
    SqlType type =
        SqlType.of(kind, bytes == 0xFFFF ? SqlType.MAX : kind.isUnicode() ? bytes / 2 : bytes, 0);
    if (kind.family != Family.TEXT) {
      return of(type);
    }
    byte[] collation = in.bytes(5);
    String name =
        (collation[3] & 4) != 0
            ? "Latin1_General_100_CI_AS_SC_UTF8"
            : collation[0] == 0x11 ? "Japanese_CI_AS" : Collation.DEFAULT.name();
    return of(type.collate(Collation.named(name)));
  }

  static byte[] collation(Collation collation) {
    return HexFormat.of()
        .parseHex(
            switch (collation.codePage()) {
              case 65001 -> "0904d02400";
              case 932 -> "1104d00000";
              default -> "0904d00034";
            });
  }

  /** The size in bytes of a value that is neither text nor binary. */
  int length() {
    return switch (type.kind()) {
      case BIT, TINYINT -> 1;
      case SMALLINT -> 2;
      case DATE -> 3;
      case INT, REAL, SMALLMONEY, SMALLDATETIME -> 4;
      case UNIQUEIDENTIFIER -> 16;
      case DECIMAL, NUMERIC -> 17;
      case TIME -> timeLength();
      case DATETIME2 -> timeLength() + 3;
      case DATETIMEOFFSET -> timeLength() + 5;
      default -> 8;
    };
  }

  int timeLength() {
    return type.scale() <= 2 ? 3 : type.scale() <= 4 ? 4 : 5;
  }

  /** Writes the user type, the flags and TYPE_INFO. */
  void describe(Response out, int flags) throws IOException {
    Kind kind = type.kind();
    out.number(kind == Kind.TIMESTAMP ? 80 : 0, 4).number(flags, 2);
    byte[] collation = kind.family == Family.TEXT ? collation(type.collation()) : new byte[0];
    switch (kind) {
      case TINYINT, SMALLINT, INT, BIGINT -> out.u8(0x26).u8(length());
      case BIT, UNIQUEIDENTIFIER -> out.u8(kind.id).u8(length());
      case REAL, FLOAT -> out.u8(0x6D).u8(length());
      case SMALLMONEY, MONEY -> out.u8(0x6E).u8(length());
      case SMALLDATETIME, DATETIME -> out.u8(0x6F).u8(length());
      case DECIMAL, NUMERIC -> out.u8(kind.id).u8(length()).u8(type.size()).u8(type.scale());
      case DATE -> out.u8(kind.id);
      case TIME, DATETIME2, DATETIMEOFFSET -> out.u8(kind.id).u8(type.scale());
      case BINARY, VARBINARY, CHAR, VARCHAR, NCHAR, NVARCHAR ->
          out.u8(kind.id).number(type.maxBytes(), 2).bytes(collation);
      case TIMESTAMP -> out.u8(Kind.BINARY.id).number(8, 2);
      // These three types end with their table's name, which is sent empty.
      case TEXT, NTEXT, IMAGE ->
          out.u8(kind.id).number(Integer.MAX_VALUE - 1, 4).bytes(collation).u8(1).number(0, 2);
      case XML -> out.u8(kind.id).u8(0);
      case JSON -> out.u8(kind.id);
      case VECTOR -> out.u8(0xF5).number(type.size(), 2).u8(0);
      // The type's maximum size, then its database, schema, name and assembly.
      case HIERARCHYID, GEOMETRY, GEOGRAPHY ->
          out.u8(0xF0)
              .number(kind == Kind.HIERARCHYID ? 892 : 0xFFFF, 2)
              .name("")
              .name("sys")
              .name(kind.sqlName())
              .number(0, 2);
      default -> out.u8(Kind.VARBINARY.id).number(8000, 2);
    }
  }
}
