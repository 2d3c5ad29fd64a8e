package io.tableferry.worker.engine.postgres;

import static io.tableferry.worker.engine.postgres.PostgresCatalog.MAX_NAME_BYTES;
import static io.tableferry.worker.rows.ColumnType.UNBOUNDED;
import static io.tableferry.worker.rows.Extreme.HOUR_24;
import static io.tableferry.worker.rows.Extreme.INFINITE_DATE;
import static io.tableferry.worker.rows.Extreme.NAN;
import static io.tableferry.worker.spi.TypeMapping.asText;
import static io.tableferry.worker.spi.TypeMapping.mapped;
import static io.tableferry.worker.spi.TypeMapping.refused;

import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Kind;
import io.tableferry.worker.rows.ColumnType.LengthUnit;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.TargetTypes;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeMapping.Sizes;
import io.tableferry.worker.spi.TypeTable;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntSupplier;

/**
 * Maps PostgreSQL's types to and from {@link ColumnType}.
 *
 * @param moneyScale the number of decimal places of the target's money type
 */
public record PostgresTypes(IntSupplier moneyScale) implements TargetTypes {
  static final String JSONB = "jsonb";
  static final String MONEY = "money";
  static final String OID = "oid";
  static final int MAX_FRACTION_DIGITS = 6;
  static final int MAX_VARCHAR = 10_485_760;

  private static final int TYPMOD_HEADER = 4;

  private static final String NAMES_AN_OBJECT = "The name; the target need not have that object.";

  /** Each entry lists first the name that format_type prints, and also has its pg_type.typname. */
  public static final TypeTable TABLE =
      new TypeTable(
          mapped("boolean, bool", Kind.BOOLEAN),
          mapped("smallint, int2", Kind.SMALLINT),
          mapped("integer, int, int4", Kind.INTEGER),
          mapped("bigint, int8", Kind.BIGINT),
          mapped("numeric, decimal, dec", Kind.DECIMAL, Sizes.DIGITS).having(NAN),
          mapped("real, float4", Kind.REAL).having(NAN),
          mapped("double precision, float, float8", Kind.DOUBLE).having(NAN),
          mapped(MONEY, ColumnType.decimal(19, 2).own(MONEY))
              .remark("The amount, with as many decimals as the server's `lc_monetary` has."),
          mapped("character, char, bpchar", characters(Kind.CHAR, UNBOUNDED), Sizes.LENGTH),
          mapped(
              "character varying, char varying, varchar",
              characters(Kind.VARCHAR, UNBOUNDED),
              Sizes.LENGTH),
          mapped("text", Kind.VARCHAR),
          mapped("json", Kind.JSON),
          mapped(JSONB, Kind.JSON),
          mapped("xml", Kind.XML),
          mapped("bytea", Kind.VARBINARY),
          mapped("uuid", Kind.UUID),
          mapped("date", Kind.DATE).having(INFINITE_DATE),
          mapped("time without time zone, time", Kind.TIME, Sizes.FRACTION).having(HOUR_24),
          mapped("timestamp without time zone, timestamp", Kind.TIMESTAMP, Sizes.FRACTION)
              .having(INFINITE_DATE),
          mapped("timestamp with time zone, timestamptz", Kind.TIMESTAMP_TZ, Sizes.FRACTION)
              .having(INFINITE_DATE)
              .remark("The instant, in UTC."),
          asText("time with time zone, timetz", 30, Sizes.FRACTION),
          asText("interval", 80, Sizes.FRACTION).remark("Such as `1 year 2 mons 3 days 04:05:06`."),
          asText("inet", 50),
          asText("cidr", 50),
          asText("macaddr", 17),
          asText("macaddr8", 23),
          asText("bit", UNBOUNDED, Sizes.LENGTH).remark("Zeros and ones."),
          asText("bit varying, varbit", UNBOUNDED, Sizes.LENGTH),
          asText("int4range", 100),
          asText("int8range", 100),
          asText("daterange", 100),
          asText("tsrange", 100),
          asText("tstzrange", 100),
          asText("numrange", UNBOUNDED),
          asText("int4multirange", UNBOUNDED),
          asText("int8multirange", UNBOUNDED),
          asText("datemultirange", UNBOUNDED),
          asText("tsmultirange", UNBOUNDED),
          asText("tstzmultirange", UNBOUNDED),
          asText("nummultirange", UNBOUNDED),
          asText("point", 120),
          asText("line", 120),
          asText("lseg", 120),
          asText("box", 120),
          asText("circle", 120),
          asText("path", UNBOUNDED),
          asText("polygon", UNBOUNDED),
          asText("tsvector", UNBOUNDED),
          asText("tsquery", UNBOUNDED),
          asText("jsonpath", UNBOUNDED),
          asText("name", MAX_NAME_BYTES),
          asText("\"char\"", 4),
          mapped(OID, ColumnType.of(Kind.BIGINT).own(OID))
              .warning(
                  "only the numbers are copied. If they stand for large objects, give the column an expression with lo_get."),
          asText("xid", 20),
          asText("xid8", 20),
          asText("cid", 20),
          asText("tid", 20),
          asText("pg_lsn", 20),
          asText("pg_snapshot", UNBOUNDED),
          asText("txid_snapshot", UNBOUNDED),
          asText("int2vector", UNBOUNDED),
          asText("oidvector", UNBOUNDED),
          asText("refcursor", UNBOUNDED),
          asText(
                  "regclass, regcollation, regconfig, regdatabase, regdictionary, regnamespace, regoper, regoperator, regproc, regprocedure, regrole, regtype, aclitem",
                  UNBOUNDED)
              .remark(NAMES_AN_OBJECT),
          refused(
              "pg_node_tree, pg_ndistinct, pg_dependencies, pg_mcv_list, pg_brin_bloom_summary, pg_brin_minmax_multi_summary, gtsvector",
              "The server's internals, which take no input."));

  private static ColumnType characters(Kind kind, int length) {
    return ColumnType.text(kind, length, LengthUnit.CODE_POINTS);
  }

  /**
   * A column as the catalog describes it; empty if its type is refused.
   *
   * @param typeName pg_type.typname of a built-in type, {@code anyenum} for an enum, and otherwise
   *     empty
   * @param modifier -1 if there is none; for money, the digits after its point
   * @param declaration as format_type gives it
   */
  static Optional<Column> read(
      String name, boolean nullable, String typeName, int modifier, String declaration) {
    Optional<TypeMapping> mapping = TABLE.named(typeName.equals("char") ? "\"char\"" : typeName);
    // Arrays, composite types and extensions' types are copied as text, which they can parse again.
    Optional<ColumnType> type =
        mapping.isPresent()
            ? sized(mapping.get(), modifier)
            : Optional.of(
                typeName.equals("anyenum")
                    ? ColumnType.sized(Kind.VARCHAR, MAX_NAME_BYTES)
                    : ColumnType.of(Kind.VARCHAR).own(declaration));
    return type.map(found -> column(name, found, nullable, declaration));
  }

  private static Optional<ColumnType> sized(TypeMapping mapping, int modifier) {
    int size = modifier - TYPMOD_HEADER;
    if (mapping.name().equals(MONEY)) {
      return Optional.of(money(modifier));
    } else if (modifier < 0) {
      return mapping.name().startsWith("character")
          ? Optional.of(ColumnType.of(Kind.VARCHAR))
          : mapping.type(UNBOUNDED, mapping.sizes() == Sizes.FRACTION ? MAX_FRACTION_DIGITS : 0);
    }
    return switch (mapping.sizes()) {
      // In a numeric's type modifier, the scale is the low 11 bits, and is signed.
      case DIGITS -> mapping.type(size >> 16, ((size & 0x7FF) ^ 1024) - 1024);
      case LENGTH -> mapping.type(mapping.name().startsWith("bit") ? modifier : size, 0);
      case NONE, FRACTION -> mapping.type(UNBOUNDED, modifier);
    };
  }

  static boolean isCitext(Column column) {
    return column.declaration().equals("citext") || column.declaration().endsWith(".citext");
  }

  static ColumnType money(int scale) {
    return ColumnType.decimal(19, scale).own(MONEY);
  }

  /**
   * Builds a column. A type that only PostgreSQL knows is named without its schema, so that its
   * values can be loaded into the same type in another schema, but into no other type.
   */
  static Column column(String name, ColumnType type, boolean nullable, String declaration) {
    String unqualified = declaration.replaceFirst("^(\"([^\"]|\"\")*\"|\\w+)\\.", "");
    return new Column(name, type.plain() ? type : type.own(unqualified), nullable, declaration);
  }

  /**
   * Whether a built-in type can be a target column's type. Types such as regclass cannot, because
   * their values mean something else in another database.
   */
  static boolean writable(TypeMapping mapping) {
    return mapping.travelsAs() != null && !mapping.remark().equals(NAMES_AN_OBJECT);
  }

  /**
   * A column from PostgreSQL keeps its type if that type is built in, and otherwise becomes text.
   */
  @Override
  public Column columnFor(Column source, TypeTable sourceTypes) {
    if (sourceTypes != TABLE) {
      return create(source.name(), source.type(), source.nullable());
    }
    return PostgresDeclarations.parse(
            source.name(), source.declaration(), source.nullable(), moneyScale)
        .map(same -> same.declaration().equals(MONEY) ? same : source)
        .orElseGet(() -> create(source.name(), ColumnType.of(Kind.VARCHAR), source.nullable()));
  }

  /** Chooses the PostgreSQL column for a type from another engine. */
  static Column create(String name, ColumnType from, boolean nullable) {
    ColumnType type =
        switch (from.kind()) {
          case TINYINT -> ColumnType.of(Kind.SMALLINT);
          case CHAR, VARCHAR ->
              from.bounded() && from.length() <= MAX_VARCHAR
                  ? characters(from.kind(), from.length())
                  : ColumnType.of(Kind.VARCHAR);
          case BINARY, VARBINARY -> ColumnType.of(Kind.VARBINARY);
          case TIME, TIMESTAMP, TIMESTAMP_TZ ->
              ColumnType.temporal(from.kind(), Math.min(from.scale(), MAX_FRACTION_DIGITS));
          default -> from.asPlain();
        };
    return new Column(name, type, nullable, declaration(type));
  }

  private static String declaration(ColumnType type) {
    return switch (type.kind()) {
      case BOOLEAN -> "boolean";
      case TINYINT, SMALLINT -> "smallint";
      case INTEGER -> "integer";
      case BIGINT -> "bigint";
      case DECIMAL ->
          type.bounded() ? "numeric(" + type.length() + "," + type.scale() + ")" : "numeric";
      case REAL -> "real";
      case DOUBLE -> "double precision";
      case CHAR -> "character(" + type.length() + ")";
      case VARCHAR -> type.bounded() ? "character varying(" + type.length() + ")" : "text";
      case JSON -> "json";
      case XML -> "xml";
      case BINARY, VARBINARY -> "bytea";
      case UUID -> "uuid";
      case DATE -> "date";
      case TIME -> "time(" + type.scale() + ")";
      case TIMESTAMP -> "timestamp(" + type.scale() + ")";
      case TIMESTAMP_TZ -> "timestamptz(" + type.scale() + ")";
    };
  }

  /** The select-list expression that returns a column in the binary format of its {@link Kind}. */
  static String expression(ColumnType type, String quotedName) {
    if (type.plain()) {
      return quotedName;
    }
    return switch (type.family()) {
      case DECIMAL -> quotedName + "::pg_catalog.numeric";
      case INTEGER -> quotedName + "::pg_catalog.int8";
      default -> output(quotedName);
    };
  }

  /**
   * A value as text. concat calls the type's output function, which a cast to text may not do.
   * num_nulls is used because IS NULL is also true of a composite value whose fields are all NULL.
   */
  static String output(String quotedName) {
    return "CASE WHEN pg_catalog.num_nulls(%1$s) = 0 THEN pg_catalog.concat(%1$s) END"
        .formatted(quotedName);
  }

  @Override
  public Optional<Column> columnDeclared(String name, String declaration, boolean nullable) {
    return PostgresDeclarations.parse(name, declaration, nullable, moneyScale);
  }

  @Override
  public boolean rewrites(Column column) {
    return column.declaration().equals(JSONB);
  }

  @Override
  public Optional<Boolean> ignoresCase(Column column) {
    return Optional.of(isCitext(column));
  }

  @Override
  public List<ValueRule> limitsOf(Column column) {
    return PostgresLimits.of(column.type());
  }
}
