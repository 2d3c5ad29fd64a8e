package io.tableferry.worker.support.tsql;

import static io.tableferry.worker.rows.ColumnType.UNBOUNDED;
import static io.tableferry.worker.rows.Extreme.NUL_CHARACTER;
import static io.tableferry.worker.rows.Extreme.OFFSET;
import static io.tableferry.worker.spi.TypeMapping.asText;
import static io.tableferry.worker.spi.TypeMapping.mapped;
import static io.tableferry.worker.spi.TypeMapping.refused;

import com.google.common.base.CharMatcher;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeMapping.Sizes;
import io.tableferry.worker.spi.TypeTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Maps SQL Server's types to and from {@link ColumnType}. A text column's declaration includes its
 * collation, which decides its code page.
 */
public final class TSqlTypes implements TargetTypes {
  static final int MAX_BYTES = 8000;
  static final int MAX_UNITS = 4000;
  static final int MAX_DIGITS = 38;
  static final int MAX_FRACTION_DIGITS = 7;
  static final String ROWVERSION = "rowversion";

  static final String COLLATE = " COLLATE ";

  /** The scale for a source decimal without a precision. It leaves 20 digits before the point. */
  private static final int OPEN_SCALE = 18;

  public static final TypeTable TABLE =
      new TypeTable(
          mapped("bit", Kind.BOOLEAN),
          mapped("tinyint", Kind.TINYINT),
          mapped("smallint", Kind.SMALLINT),
          mapped("int, integer", Kind.INTEGER),
          mapped("bigint", Kind.BIGINT),
          mapped("decimal, dec", Kind.DECIMAL, Sizes.DIGITS),
          mapped("numeric", Kind.DECIMAL, Sizes.DIGITS),
          mapped("smallmoney", ColumnType.decimal(10, 4)),
          mapped("money", ColumnType.decimal(19, 4)),
          mapped("real", Kind.REAL),
          mapped("float, double precision", Kind.DOUBLE),
          mapped("char, character", Kind.CHAR, Sizes.LENGTH).having(NUL_CHARACTER),
          mapped("varchar, char varying, character varying", Kind.VARCHAR, Sizes.LENGTH)
              .having(NUL_CHARACTER),
          mapped("text", Kind.VARCHAR).having(NUL_CHARACTER),
          mapped("nchar, national char, national character", Kind.CHAR, Sizes.LENGTH)
              .having(NUL_CHARACTER),
          mapped(
                  "nvarchar, national char varying, national character varying",
                  Kind.VARCHAR,
                  Sizes.LENGTH)
              .having(NUL_CHARACTER),
          mapped("ntext, national text", Kind.VARCHAR).having(NUL_CHARACTER),
          mapped("xml", Kind.XML),
          mapped("json", Kind.JSON),
          mapped("binary", Kind.BINARY, Sizes.LENGTH),
          mapped("varbinary, binary varying", Kind.VARBINARY, Sizes.LENGTH),
          mapped("image", Kind.VARBINARY),
          mapped(ROWVERSION + ", timestamp", ColumnType.sized(Kind.BINARY, 8))
              .remark("An existing table's own `rowversion` is neither written nor compared."),
          mapped("uniqueidentifier", Kind.UUID),
          mapped("date", Kind.DATE),
          mapped("time", Kind.TIME, Sizes.FRACTION),
          mapped("smalldatetime", ColumnType.temporal(Kind.TIMESTAMP, 0)),
          mapped("datetime", ColumnType.temporal(Kind.TIMESTAMP, 3))
              .remark("The milliseconds that it shows: `.003`, not `.0033333`."),
          mapped("datetime2", Kind.TIMESTAMP, Sizes.FRACTION),
          mapped("datetimeoffset", Kind.TIMESTAMP_TZ, Sizes.FRACTION).having(OFFSET),
          asText("hierarchyid", MAX_UNITS).remark("Its path, such as `/1/3/`."),
          spatial("geometry"),
          spatial("geography"),
          asText(VectorText.TYPE, UNBOUNDED, Sizes.NONE)
              .remark("A JSON array, such as `[0.1,2.0]`. One of `float16` is refused."),
          refused(
              "sql_variant",
              "Each value has a type of its own, which text would lose and the driver cannot bulk load. Choose one with an expression, such as `CAST(v AS nvarchar(4000))`."));

  private final CodePages codePages;

  public TSqlTypes(CodePages codePages) {
    this.codePages = codePages;
  }

  /**
   * Spatial values are copied in SQL Server's own binary format, since WKT and WKB lack the SRID.
   */
  private static TypeMapping spatial(String name) {
    return mapped(name, ColumnType.of(Kind.VARBINARY).own(name))
        .warning(
            "the values arrive as SQL Server's own bytes, which it casts back exactly. For well-known text, give the column an expression with AsTextZM().");
  }

  /** Builds a column from the fields of sys.columns. Empty if the type is not supported. */
  public static Optional<Column> read(
      String name,
      boolean nullable,
      String typeName,
      int maxLength,
      int precision,
      int scale,
      @Nullable String collation) {
    if (typeName.equals(VectorText.TYPE)) {
      return Optional.of(VectorText.column(name, nullable, VectorText.dimensions(maxLength)));
    }
    int length = maxLength < 0 ? UNBOUNDED : typeName.startsWith("n") ? maxLength / 2 : maxLength;
    return TABLE
        .named(typeName)
        .flatMap(
            mapping ->
                mapping
                    .type(mapping.sizes() == Sizes.DIGITS ? precision : length, scale)
                    .map(type -> column(name, nullable, mapping.name(), type, collation)));
  }

  /**
   * A column from another SQL Server keeps its type, unless this server lacks its collation. It
   * then becomes Unicode, since the database's code page may lack some of its characters. Other
   * columns get the closest type.
   */
  @Override
  public Column columnFor(Column source, TypeTable sourceTypes) {
    return sourceTypes == TABLE
            && KeyColumns.collation(source).map(name -> codePages.exists(name)).orElse(true)
        ? source
        : create(source.name(), source.type(), source.nullable());
  }

  /** Chooses the SQL Server type for a column of another engine. Text is always Unicode. */
  public static Column create(String name, ColumnType from, boolean nullable) {
    String typeName =
        switch (from.kind()) {
          case BOOLEAN -> "bit";
          case TINYINT -> "tinyint";
          case SMALLINT -> "smallint";
          case INTEGER -> "int";
          case BIGINT -> "bigint";
          case DECIMAL -> "decimal";
          case REAL -> "real";
          case DOUBLE -> "float";
          // Not nchar, which would add padding. Not xml or json, which reformat their values.
          case CHAR, VARCHAR, JSON, XML -> "nvarchar";
          case BINARY, VARBINARY -> "varbinary";
          case UUID -> "uniqueidentifier";
          case DATE -> "date";
          case TIME -> "time";
          case TIMESTAMP -> "datetime2";
          case TIMESTAMP_TZ -> "datetimeoffset";
        };
    ColumnType type =
        switch (from.family()) {
          case DECIMAL -> decimal(from);
          case TEXT -> sized(Kind.VARCHAR, from.maxUtf16Units(), MAX_UNITS);
          case BYTES -> sized(Kind.VARBINARY, from.length(), MAX_BYTES);
          case TIME, TIMESTAMP, TIMESTAMP_TZ ->
              ColumnType.temporal(from.kind(), Math.min(from.scale(), MAX_FRACTION_DIGITS));
          default -> from.asPlain();
        };
    return column(name, nullable, typeName, type, null);
  }

  private static ColumnType sized(Kind kind, int length, int most) {
    return length <= most ? ColumnType.sized(kind, length) : ColumnType.of(kind);
  }

  private static ColumnType decimal(ColumnType from) {
    if (!from.bounded()) {
      return ColumnType.decimal(MAX_DIGITS, OPEN_SCALE);
    }
    int whole = Math.max(0, from.length() - from.scale());
    int scale = Math.min(Math.max(0, from.scale()), Math.max(MAX_DIGITS - whole, OPEN_SCALE));
    return ColumnType.decimal(Math.min(whole + scale, MAX_DIGITS), scale);
  }

  static Column column(
      String name, boolean nullable, String typeName, ColumnType type, @Nullable String collation) {
    // A rowversion is copied to binary(8), because a rowversion column generates its own values.
    TypeMapping mapping =
        TABLE.named(typeName.equals(ROWVERSION) ? "binary" : typeName).orElseThrow();
    String sizes =
        switch (mapping.sizes()) {
          case NONE -> "";
          case LENGTH -> type.bounded() ? "(" + type.length() + ")" : "(max)";
          case DIGITS -> "(" + type.length() + "," + type.scale() + ")";
          case FRACTION -> "(" + type.scale() + ")";
        };
    String collate = collation != null && hasCollation(type) ? COLLATE + collation : "";
    return new Column(name, type, nullable, mapping.name() + sizes + collate);
  }

  static boolean hasCollation(ColumnType type) {
    return type.plain() && (type.kind() == Kind.CHAR || type.kind() == Kind.VARCHAR);
  }

  /** A column's type without its arguments, such as {@code nvarchar}. */
  public static String typeName(Column column) {
    int end = CharMatcher.anyOf("( ").indexIn(column.declaration());
    return end < 0 ? column.declaration() : column.declaration().substring(0, end);
  }

  /** The collation of a column whose text is in a code page; empty for every other column. */
  public static Optional<String> codePageCollation(Column column) {
    int at = column.declaration().indexOf(COLLATE);
    return at < 0 || typeName(column).startsWith("n")
        ? Optional.empty()
        : Optional.of(column.declaration().substring(at + COLLATE.length()));
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return TSqlDeclarations.parse(name, declaration, nullable, codePages);
  }

  @Override
  public boolean rewrites(Column column) {
    return Set.of("xml", "json").contains(column.declaration());
  }

  @Override
  public Optional<Boolean> ignoresCase(Column column) {
    return Optional.of(codePages.ignoresCase(column));
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    return TSqlLimits.of(column, codePages);
  }
}
