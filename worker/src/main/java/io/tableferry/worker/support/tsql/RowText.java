package io.tableferry.worker.support.tsql;

import io.tableferry.worker.rows.Column;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The Unicode text that stands for a row in HASHBYTES, and the SQL that builds it. {@link
 * TSqlRowHash} builds the same text from the source's values.
 *
 * <p>A comma ends each value, and NULL adds no character. Text follows its length. So no row's text
 * is the start of another's, and a text that the server has cut matches no row. Long values and
 * groups of columns are replaced by their own hash, because CONCAT silently cuts at 8,000 bytes.
 *
 * <p>The row is text and not binary, because Microsoft does not promise most types' binary forms,
 * and Babelfish cannot join binary values.
 */
final class RowText {
  /** Longer text columns are hashed by themselves. */
  private static final int MAX_SHORT_TEXT = 1000;

  /** SQL Server allows 254 arguments, and Babelfish 100. */
  private static final int MAX_ARGUMENTS = 100;

  /** The most characters of a part, apart from the value of a short text. */
  private static final int MAX_FIXED_LENGTH = 42;

  private static final String COMMA = "N','";

  /** How a value that is not NULL is written. */
  enum Form {
    INTEGER,
    /** With all the digits of the column's scale. */
    DECIMAL,
    /** The bits of a double, as an integer. A float's own text has only six digits. */
    FLOAT,
    GUID,
    DATE,
    /** To the second, a point, and the nanoseconds. Servers differ in how they write fractions. */
    TIME,
    TIMESTAMP,
    /** The local timestamp, a space, and the offset in minutes. */
    TIMESTAMP_TZ,
    /** Its length in bytes, a colon, and the text. */
    SHORT_TEXT,
    /** The hash of its Unicode text. */
    LONG_TEXT,
    /** The hash of its stored bytes, since a cast to Unicode would replace malformed ones. */
    MULTI_BYTE_TEXT,
    /** The hash of its bytes. */
    BYTES
  }

  /** A value, or a group of parts. */
  sealed interface Part {}

  /**
   * @param position the column's place in the row
   * @param charset the column's code page, for {@link Form#MULTI_BYTE_TEXT} only
   */
  record Value(int position, Column column, Form form, @Nullable Charset charset) implements Part {}

  /** Parts that fit into one CONCAT. */
  record Group(List<Part> parts) implements Part {}

  private RowText() {}

  /** Empty if a column's type has no lossless form. */
  static Optional<Group> of(List<Column> columns, CodePages codePages) {
    List<Part> parts = new ArrayList<>();
    for (Column column : columns) {
      // A vector's text has too few digits.
      if (VectorText.isVector(column)) {
        return Optional.empty();
      }
      parts.add(value(parts.size(), column, codePages));
    }
    List<Group> groups = grouped(parts);
    while (groups.size() > 1) {
      groups = grouped(groups);
    }
    return Optional.of(groups.get(0));
  }

  static Value value(int position, Column column, CodePages codePages) {
    Charset multiByte =
        codePages
            .of(column)
            .filter(charset -> charset.newEncoder().maxBytesPerChar() > 1)
            .orElse(null);
    boolean isShort = column.type().bounded() && column.type().length() <= MAX_SHORT_TEXT;
    Form form =
        switch (column.type().family()) {
          case BOOLEAN, INTEGER -> Form.INTEGER;
          case DECIMAL -> Form.DECIMAL;
          case FLOAT -> Form.FLOAT;
          case UUID -> Form.GUID;
          case DATE -> Form.DATE;
          case TIME -> Form.TIME;
          case TIMESTAMP -> Form.TIMESTAMP;
          case TIMESTAMP_TZ -> Form.TIMESTAMP_TZ;
          case BYTES -> Form.BYTES;
          case TEXT ->
              multiByte != null ? Form.MULTI_BYTE_TEXT : isShort ? Form.SHORT_TEXT : Form.LONG_TEXT;
        };
    return new Value(position, column, form, multiByte);
  }

  private static List<Group> grouped(List<? extends Part> parts) {
    List<Group> groups = new ArrayList<>();
    List<Part> members = new ArrayList<>();
    int length = 0;
    int arguments = 0;
    for (Part part : parts) {
      int itsLength = MAX_FIXED_LENGTH;
      int itsArguments = 2;
      if (part instanceof Value value) {
        itsLength += value.form() == Form.SHORT_TEXT ? value.column().type().length() : 0;
        itsArguments = arguments(value, "").size() + 1;
      }
      if (length + itsLength > TSqlTypes.MAX_UNITS || arguments + itsArguments > MAX_ARGUMENTS) {
        groups.add(new Group(members));
        members = new ArrayList<>();
        length = 0;
        arguments = 0;
      }
      members.add(part);
      length += itsLength;
      arguments += itsArguments;
    }
    groups.add(new Group(members));
    return groups;
  }

  /** The SQL of a group's hash. {@code sqlAt} gives the SQL of the column at a position. */
  static String hash(Group group, IntFunction<String> sqlAt) {
    List<String> arguments = new ArrayList<>();
    for (Part part : group.parts()) {
      if (part instanceof Value value) {
        arguments.addAll(arguments(value, sqlAt.apply(value.position())));
      } else {
        arguments.add(hashAsText(hash((Group) part, sqlAt)));
      }
      arguments.add(COMMA);
    }
    return sha256("CONCAT(" + String.join(", ", arguments) + ")");
  }

  private static List<String> arguments(Value value, String sql) {
    String exact = converted(value, sql);
    String nanos = "DATEPART(NANOSECOND, " + exact + ")";
    return switch (value.form()) {
      case INTEGER -> List.of(exact);
      case DECIMAL -> List.of(cast(exact, "nvarchar(41)"));
      case FLOAT -> List.of(cast(cast(cast(exact, "float"), "varbinary(8)"), "bigint"));
      case GUID -> List.of(guid(exact));
      case DATE -> List.of(cast(exact, "nvarchar(10)"));
      case TIME -> List.of(cast(exact, "nvarchar(8)"), "N'.'", nanos);
      case TIMESTAMP -> List.of(cast(exact, "nvarchar(19)"), "N'.'", nanos);
      case TIMESTAMP_TZ ->
          List.of(
              cast(exact, "nvarchar(19)"),
              "N'.'",
              nanos,
              "N' '",
              "DATEPART(TZOFFSET, " + exact + ")");
      // CONCAT refuses columns whose collations differ.
      case SHORT_TEXT ->
          List.of("DATALENGTH(" + exact + ")", "N':'", exact + " COLLATE DATABASE_DEFAULT");
      case LONG_TEXT, MULTI_BYTE_TEXT, BYTES -> List.of(hashAsText(sha256(exact)));
    };
  }

  /** Casts the types whose own text is not exact, or which HASHBYTES does not take. */
  private static String converted(Value value, String sql) {
    return switch (TSqlTypes.typeName(value.column())) {
      case "smallmoney", "money" -> cast(sql, "decimal(19,4)");
      case "smalldatetime", "datetime" -> cast(sql, "datetime2(3)");
      case "image", "geometry", "geography" -> cast(sql, "varbinary(max)");
      // Parsed again, as TSqlReader does.
      case "xml" -> cast(cast(cast(sql, "nvarchar(max)"), "xml"), "nvarchar(max)");
      case "text" -> cast(sql, value.charset() == null ? "nvarchar(max)" : "varchar(max)");
      default ->
          switch (value.form()) {
            case SHORT_TEXT -> cast(sql, "nvarchar(4000)");
            case LONG_TEXT -> cast(sql, "nvarchar(max)");
            default -> sql;
          };
    };
  }

  /** The first 16 bytes of a hash, as a GUID. Not every server can write bytes as hex digits. */
  private static String hashAsText(String hash) {
    return guid(cast(cast(hash, "varbinary(16)"), "uniqueidentifier"));
  }

  private static String guid(String sql) {
    return "UPPER(" + cast(sql, "nvarchar(36)") + ")";
  }

  private static String sha256(String sql) {
    return "HASHBYTES('SHA2_256', " + sql + ")";
  }

  static String cast(String sql, String type) {
    return "CAST(" + sql + " AS " + type + ")";
  }
}
