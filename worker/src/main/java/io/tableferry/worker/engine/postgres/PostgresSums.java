package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sums rows' hashes in PostgreSQL. {@link PostgresRowHash} computes the same hash in a worker. */
final class PostgresSums implements TargetSums {
  private static final String SUMS =
      "pg_catalog.count(*), COALESCE(pg_catalog.sum(high), 0), COALESCE(pg_catalog.sum(low), 0)";

  /** Each line has a type, and values of it that must hash apart from each other and from NULL. */
  private static final String NEARLY_EQUAL =
      """
      boolean|true|false
      bigint|9223372036854775806|9223372036854775807|0
      oid|4294967294|4294967295
      numeric|1|10|0.1|0|NaN|1.0000000000000000000000000000000000000001
      real|1|1.0000001|0|-0
      double precision|1|1.0000000000000002|0|-0
      character(3)||a|A| a
      text|| |a|a |A
      jsonb|1.0|1.00|null
      bytea||0|00
      uuid|00000000000000000000000000000000|00000000000000000000000000000001
      date|0001-01-01|0001-01-01 BC|0001-01-02|infinity
      time|00:00|00:00:00.000001|24:00
      timestamp|9999-12-31 23:59:59.999998|9999-12-31 23:59:59.999999
      timestamptz|2020-10-25 00:30+00|2020-10-25 01:30+00|2020-10-25 01:30:00.000001+00
      interval|1 day|24 hours|24:00:00.000001
      point|(1,0)|(1.0000000000000002,0)""";

  private final Session session;
  private final BiFunction<TableName, Integer, List<String>> slicing;
  private final Supplier<Session> siblings;
  private @Nullable Boolean passedProbe;

  /** {@code slicing} gives at most so many FROM clauses, each of which ends in a condition. */
  PostgresSums(
      Session session,
      BiFunction<TableName, Integer, List<String>> slicing,
      Supplier<Session> siblings) {
    this.session = session;
    this.slicing = slicing;
    this.siblings = siblings;
  }

  @Override
  public Optional<RowHash> rowHash(List<Column> columns) {
    return Optional.of(new PostgresRowHash(columns));
  }

  @Override
  public boolean readsBackSlowly(Duration far) {
    return session.roundTrip().compareTo(far) >= 0;
  }

  @Override
  public boolean passesProbe(List<Column> columns) {
    if (passedProbe == null) {
      String sql =
          NEARLY_EQUAL.lines().map(this::hashApart).collect(joining(" AND ", "SELECT ", ""));
      passedProbe =
          Session.ifAvailable(() -> session.one(sql, row -> row.getBoolean(1))).orElse(false);
    }
    return passedProbe;
  }

  private String hashApart(String line) {
    List<String> parts = List.of(line.split("\\|", -1));
    String type = parts.get(0);
    Column column = PostgresDeclarations.parse("v", type, true, () -> 2).orElseThrow();
    String values =
        Stream.concat(Stream.of("NULL"), parts.stream().skip(1).map(text -> "'" + text + "'"))
            .map(literal -> "(" + literal + "::" + type + ")")
            .collect(joining(", ", "(VALUES ", ") t (v)"));
    return "(SELECT LEAST(pg_catalog.count(DISTINCT high), pg_catalog.count(DISTINCT low)) = %s FROM %s)"
        .formatted(parts.size(), hashes(List.of(column), "0", values));
  }

  @Override
  public List<Supplier<Checksum>> slices(TableName table, List<Column> columns, int maxSlices) {
    return perSlice(
        table,
        maxSlices,
        from -> "SELECT " + SUMS + " FROM " + hashes(columns, "0", from),
        (reader, sql) -> reader.one(sql, PostgresSums::checksum));
  }

  @Override
  public Optional<Buckets> buckets(
      TableName table, List<Column> columns, List<Column> key, int count) {
    String bucket = "%s::bit(16)::int4 %% %s".formatted(hash(key), count);
    return Optional.of(
        new Buckets() {
          @Override
          public List<Supplier<Map<Integer, Checksum>>> slices(int maxSlices) {
            return perSlice(
                table,
                maxSlices,
                from ->
                    "SELECT %s, bucket FROM %s GROUP BY bucket"
                        .formatted(SUMS, hashes(columns, bucket, from)),
                (reader, sql) -> {
                  Map<Integer, Checksum> sums = new HashMap<>();
                  reader
                      .query(sql, row -> Map.entry(row.getInt(4), checksum(row)))
                      .forEach(sum -> sums.put(sum.getKey(), sum.getValue()));
                  return sums;
                });
          }

          @Override
          public RowReader read(Set<Integer> wanted) {
            // The sort ends the scan before the first row is sent. A long pause between two rows
            // would count as a stalled connection.
            String from =
                "%s AND %s IN (%s) ORDER BY ctid"
                    .formatted(
                        slicing.apply(table, 1).get(0),
                        bucket,
                        wanted.stream().map(String::valueOf).collect(joining(", ")));
            return new CopyOutReader(session, columns, from, () -> {});
          }
        });
  }

  private <R> List<Supplier<R>> perSlice(
      TableName table,
      int maxSlices,
      Function<String, String> query,
      BiFunction<Session, String, R> run) {
    List<String> queries = slicing.apply(table, maxSlices).stream().map(query).toList();
    return queries.stream()
        .<Supplier<R>>map(
            sql ->
                () -> {
                  if (queries.size() == 1) {
                    return run.apply(session, sql);
                  }
                  try (Session sibling = siblings.get()) {
                    return run.apply(sibling, sql);
                  }
                })
        .toList();
  }

  private static Checksum checksum(ResultSet row) throws SQLException {
    return HashSum.of(
        row.getLong(1),
        row.getBigDecimal(2).toBigIntegerExact(),
        row.getBigDecimal(3).toBigIntegerExact());
  }

  /** A subquery with each row's bucket and the halves of its hash. OFFSET makes it hash once. */
  private String hashes(List<Column> columns, String bucket, String from) {
    return "(SELECT h::bit(64)::int8, (h << 64)::bit(64)::int8, b FROM (SELECT %s, %s FROM %s OFFSET 0) r (h, b)) halves (high, low, bucket)"
        .formatted(hash(columns), bucket, from);
  }

  private String hash(List<Column> columns) {
    // textsend converts to the client's encoding, which a parallel worker does not have.
    String toUtf8 =
        session.call(CopyOutReader::serverEncoding).equals("UTF8")
            ? "pg_catalog.textsend(%s)"
            : "pg_catalog.convert_to(%s, 'UTF8')";
    return "('x' || pg_catalog.encode(pg_catalog.sha256(pg_catalog.record_send(ROW(%s))), 'hex'))::bit(128)"
        .formatted(columns.stream().map(column -> form(column, toUtf8)).collect(joining(", ")));
  }

  /**
   * The stored value in a fixed type. A cast would round the values of a column whose type is not
   * the planned one. COALESCE only widens a type, or turns a domain into its base type, and any
   * other type changes the hash.
   */
  private String form(Column column, String toUtf8) {
    String name = session.dialect().quote(column.name());
    return switch (column.type().family()) {
      case BOOLEAN -> "COALESCE(%s, NULL::bool)::int4::int8".formatted(name);
      case INTEGER ->
          "COALESCE(%s, NULL::int8)".formatted(PostgresTypes.expression(column.type(), name));
      case FLOAT ->
          column.type().kind() == ColumnType.Kind.REAL
              ? "COALESCE(%s, NULL::float8)".formatted(name)
              : "COALESCE(%s, NULL)".formatted(name);
      // Adding 0.0 gives a whole number a point, so that only a fraction's zeros are trimmed.
      case DECIMAL ->
          "pg_catalog.textsend(pg_catalog.rtrim((%s::numeric + 0.0)::text, '0'))".formatted(name);
      case TEXT -> toUtf8.formatted(text(column, name));
      case BYTES, UUID, DATE, TIME, TIMESTAMP, TIMESTAMP_TZ -> "COALESCE(%s, NULL)".formatted(name);
    };
  }

  /**
   * A cast trims the padding of character(n). It would also trim a bpchar of no length, whose
   * spaces count, so other types give their output as they do when they are read.
   */
  private static String text(Column column, String name) {
    return column.type().kind() == ColumnType.Kind.CHAR
        ? name + "::text"
        : PostgresTypes.output(name);
  }
}
