package io.tableferry.testkit.tds.tsql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tableferry.testkit.tds.tsql.Column.Trait;
import io.tableferry.testkit.tds.values.Conversions;
import io.tableferry.testkit.tds.values.SqlError;
import io.tableferry.testkit.tds.values.SqlType;
import io.tableferry.testkit.tds.values.Storage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds rows to a table by PostgreSQL's COPY, converting each value as an INSERT would. */
public final class Loader {
  private static final int CHUNK_CHARS = 1 << 20;

  private final Session session;
  private final Table table;
  private final List<Column> columns;
  private final boolean keepNulls;
  private final StringBuilder chunk = new StringBuilder();
  private long rows;

  /** Unless {@code keepNulls} is set, a NULL becomes its column's default. */
  public Loader(Session session, Table table, List<Column> columns, boolean keepNulls) {
    this.session = session;
    this.table = table;
    this.columns = columns;
    this.keepNulls = keepNulls;
    for (Column column : columns) {
      if (column.isGenerated()) {
        throw new SqlError(
            column.is(Trait.COMPUTED) ? 271 : 273,
            "The column \"" + column.name() + "\" cannot be modified.");
      }
    }
  }

  /** Adds one row. Each value has the Java class that {@link Kind.Family} names for its type. */
  public void add(@Nullable Object[] values, List<SqlType> types) {
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      Column column = columns.get(i);
      if (value == null) {
        chunk.append(!keepNulls && column.is(Trait.DEFAULT) ? "\\D" : "\\N");
      } else {
        String text =
            Storage.text(Conversions.assign(value, types.get(i), column.type()), column.type());
        chunk.append(
            text.replace("\\", "\\\\")
                .replace("\t", "\\t")
                .replace("\n", "\\n")
                .replace("\r", "\\r"));
      }
      chunk.append(i + 1 < values.length ? '\t' : '\n');
    }
    rows++;
    if (chunk.length() > CHUNK_CHARS) {
      flush();
    }
  }

  /**
   * Adds the rows of a query, and calls {@link #finish}. The rows pass through Java only if
   * PostgreSQL cannot convert them.
   */
  public long addAll(Query query) {
    List<Column> given = query.columns();
    if (given.size() != columns.size()) {
      throw new SqlError(
          213, "Column name or number of supplied values does not match table definition.");
    }
    List<Expr> values = new ArrayList<>();
    for (int i = 0; i < given.size(); i++) {
      Expr value = query.outputs().get(i).value();
      values.add(
          (value.isConstant() || value.needsJava()
                  ? value
                  : Expr.of(given.get(i).stored(), value.type()))
              .assignTo(columns.get(i).type()));
    }
    if (values.stream().anyMatch(Expr::needsJava)) {
      List<SqlType> types = given.stream().map(Column::type).toList();
      query.read(session, row -> add(row, types));
    } else {
      rows +=
          session
              .backend()
              .execute(
                  "INSERT INTO %s (%s) SELECT %s FROM (%s) AS q"
                      .formatted(
                          table.stored(),
                          Table.storedNames(columns),
                          values.stream().map(Expr::sql).collect(joining(", ")),
                          query.sql()));
    }
    return finish();
  }

  private void flush() {
    if (!chunk.isEmpty()) {
      session
          .backend()
          .copy(
              "COPY "
                  + table.stored()
                  + " ("
                  + Table.storedNames(columns)
                  + ") FROM STDIN (DEFAULT '\\D')",
              chunk.toString().getBytes(UTF_8));
      chunk.setLength(0);
    }
  }

  /** Returns how many rows were added. Advances an identity past the inserted values. */
  public long finish() {
    flush();
    for (Column column : columns) {
      if (column.is(Trait.IDENTITY)) {
        session
            .backend()
            .execute(
"""
SELECT setval(seqrelid, furthest) FROM pg_sequence, %1$s_identity,
  LATERAL (SELECT CASE WHEN seqincrement > 0 THEN max(%2$s) ELSE min(%2$s) END::int8 AS furthest FROM %1$s) t
WHERE seqrelid = '%1$s_identity'::regclass AND sign(seqincrement) * (furthest::numeric - last_value) >= 0"""
                    .formatted(table.stored(), column.stored()));
      }
    }
    return rows;
  }
}
