package io.tableferry.worker.engine.fabric;

import io.tableferry.api.Loss;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.KeyColumns;
import io.tableferry.worker.support.tsql.TSqlDeclarations;
import io.tableferry.worker.support.tsql.TSqlLimits;
import io.tableferry.worker.support.tsql.TSqlTypes;
import io.tableferry.worker.support.warehouse.LandingColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** The column types of Fabric, a subset of SQL Server's. All text is UTF-8 and sized in bytes. */
public final class FabricTypes implements TargetTypes {
  static final String EXACT = "Latin1_General_100_BIN2_UTF8";
  static final String IGNORING_CASE = "Latin1_General_100_CI_AS_KS_WS_SC_UTF8";

  private static final int MAX_SIZED_BYTES = 8000;
  private static final int MAX_FRACTION_DIGITS = 6;

  /** Microsoft documents "16 MB", so this takes the smaller meaning of megabyte. */
  private static final int MAX_VALUE_BYTES = 16_000_000;

  /** The length of an ISO 8601 timestamp with nanoseconds and an offset. */
  private static final int INSTANT_TEXT_BYTES = 35;

  private static final Set<String> STORED =
      Set.of(
          "bit",
          "smallint",
          "int",
          "bigint",
          "decimal",
          "numeric",
          "real",
          "float",
          "date",
          "time",
          "datetime2",
          "char",
          "varchar",
          "varbinary",
          "uniqueidentifier");

  private final CodePages codePages;
  private final BooleanSupplier ignoresCase;

  public FabricTypes(CodePages codePages, BooleanSupplier ignoresCase) {
    this.codePages = codePages;
    this.ignoresCase = ignoresCase;
  }

  @Override
  public Column columnFor(Column source, TypeTable sourceTypes) {
    return source.type().kind() == Kind.TIMESTAMP_TZ && sourceTypes.keepsOffsets()
        ? text(source.name(), INSTANT_TEXT_BYTES, source.nullable())
        : create(source.name(), source.type(), source.nullable());
  }

  static Column create(String name, ColumnType from, boolean nullable) {
    if (from.family() == Family.TEXT) {
      long perUnit = from.unit() == ColumnType.LengthUnit.CODE_POINTS ? 4 : 3;
      return text(name, perUnit * from.length(), nullable);
    }
    int digits = Math.min(from.scale(), MAX_FRACTION_DIGITS);
    ColumnType stored =
        switch (from.kind()) {
          case TINYINT -> ColumnType.of(Kind.SMALLINT);
          case TIME -> ColumnType.temporal(Kind.TIME, digits);
          case TIMESTAMP, TIMESTAMP_TZ -> ColumnType.temporal(Kind.TIMESTAMP, digits);
          default -> from;
        };
    return TSqlTypes.create(name, stored, nullable);
  }

  private static Column text(String name, long bytes, boolean nullable) {
    ColumnType type =
        ColumnType.sized(
            Kind.VARCHAR, bytes <= MAX_SIZED_BYTES ? (int) bytes : ColumnType.UNBOUNDED);
    return new Column(name, type, nullable, varchar(type));
  }

  private static String varchar(ColumnType type) {
    return "varchar(" + (type.bounded() ? type.length() : "max") + ")";
  }

  /** Gives a text column this collation, unless its declaration already has one. */
  static Column collated(Column column, String collation) {
    if (column.type().family() != Family.TEXT || KeyColumns.collation(column).isPresent()) {
      return column;
    }
    String declaration = column.declaration() + " COLLATE " + collation;
    return new Column(column.name(), column.type(), column.nullable(), declaration);
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    TSqlDeclarations.Collations collations =
        new TSqlDeclarations.Collations() {
          @Override
          public String ofDatabase() {
            return ignoresCase.getAsBoolean() ? IGNORING_CASE : EXACT;
          }

          @Override
          public boolean exists(String collation) {
            return collation.equalsIgnoreCase(EXACT) || collation.equalsIgnoreCase(IGNORING_CASE);
          }
        };
    return TSqlDeclarations.parse(name, declaration, nullable, collations).filter(FabricTypes::has);
  }

  static boolean has(Column column) {
    return STORED.contains(TSqlTypes.typeName(column))
        && (column.type().family() == Family.DECIMAL
            || column.type().scale() <= MAX_FRACTION_DIGITS);
  }

  @Override
  public Optional<Boolean> ignoresCase(Column column) {
    return Optional.of(KeyColumns.ignoresCase(column).orElseGet(ignoresCase::getAsBoolean));
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    int bytes = column.type().bounded() ? column.type().length() : MAX_VALUE_BYTES;
    return switch (column.type().family()) {
      case TEXT -> List.of(maxUtf8Bytes(bytes));
      case BYTES -> List.of(ValueRule.maxBytes(bytes));
      default -> TSqlLimits.of(column, codePages);
    };
  }

  private static ValueRule maxUtf8Bytes(int most) {
    return new ValueRule(
        "a value that is longer than " + most + " bytes as UTF-8",
        (values, row) -> values.length(row) <= most,
        Map.of(
            Loss.Truncate,
            (values, row, into) -> {
              int length = most;
              while ((values.bytes()[values.start(row) + length] & 0xC0) == 0x80) {
                length--; // the cut would fall inside a character
              }
              into.setBytes(values.bytes(), values.start(row), length);
            }));
  }

  /** The same {@link LandingColumn}s as for Synapse, but with varchar: Fabric has no nvarchar. */
  static List<LandingColumn> landings(List<Column> columns) {
    List<LandingColumn> landings = new ArrayList<>();
    for (LandingColumn pool : LandingColumn.of(columns)) {
      ColumnType type = columns.get(landings.size()).type();
      String landed =
          type.family() == Family.TEXT ? varchar(type) : pool.type().replace("nvarchar", "varchar");
      landings.add(new LandingColumn(pool.field(), landed, pool.expression()));
    }
    return landings;
  }
}
