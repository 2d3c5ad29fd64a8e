package io.tableferry.worker.support.jdbc.write;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDialect;
import io.tableferry.worker.support.jdbc.ledger.SqlLedger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The part of {@link TargetInventory} that is the same for every SQL target. */
public abstract class SqlInventory implements TargetInventory {
  protected final Session session;
  protected final Dialect dialect;
  private final JdbcTarget target;

  private final Queries queries;

  /**
   * An engine's catalog queries. Each returns one column.
   *
   * @param tables takes a schema's name as its parameter
   * @param ledgerSchemas lists the schemas with a ledger that this user may read
   * @param firstRow returns at most one row; %s is the text after FROM
   */
  public record Queries(String schemas, String tables, String ledgerSchemas, String firstRow) {}

  protected SqlInventory(JdbcTarget target, Queries queries) {
    this.queries = queries;
    this.target = target;
    this.session = target.session;
    this.dialect = target.dialect;
  }

  /**
   * The columns that have a default or an identity. For a constant default, the map's value is a
   * SQL condition that finds the rows in which the column differs from its default.
   */
  protected abstract Map<String, Optional<String>> defaults(TableName table);

  @Override
  public List<String> schemasLike(String name) {
    return session.strings(queries.schemas());
  }

  @Override
  public List<String> tables(String schema) {
    return session.strings(queries.tables(), schema);
  }

  @Override
  public Map<String, Ledger> otherLedgers() {
    Map<String, Ledger> ledgers = new TreeMap<>();
    String own = target.canonical(new TableName(target.ledgerSchema, "")).schema();
    for (String schema : session.strings(queries.ledgerSchemas())) {
      if (!target.canonical(new TableName(schema, "")).schema().equals(own)) {
        ledgers.put(schema, new SqlLedger(session, target, schema, LedgerDialect.DIRECT));
      }
    }
    return ledgers;
  }

  @Override
  public List<FilledColumn> filledColumns(TableName table, LiveTable live, Set<String> written) {
    List<String> unwritten = live.unwritten(written);
    if (unwritten.isEmpty()) {
      return List.of();
    }
    Map<String, Optional<String>> defaults = defaults(table);
    List<FilledColumn> filled = new ArrayList<>();
    for (String name : unwritten) {
      Optional<String> differs = defaults.getOrDefault(name, Optional.empty());
      String from = live.ownRows(dialect.quote(table)) + " WHERE " + differs.orElse(hasValue(name));
      if (session.exists(queries.firstRow().formatted(from))) {
        Refill otherwise = defaults.containsKey(name) ? Refill.GENERATED : Refill.NULL;
        filled.add(new FilledColumn(name, differs.isPresent() ? Refill.CONSTANT : otherwise));
      }
    }
    return filled;
  }

  /** Avoids IS NOT NULL, which in PostgreSQL is false for a composite with one NULL field. */
  private String hasValue(String column) {
    return "NOT (" + dialect.quote(column) + " IS NULL)";
  }

  /** The column of the table with this prefix, in a form that = accepts. */
  protected String comparable(Column column, String prefix) {
    return prefix + dialect.quote(column.name());
  }

  @Override
  public long rowsMissingFrom(TableName other, TableName table, List<Column> key) {
    String sameKey =
        key.stream()
            .map(column -> comparable(column, "t.") + " = " + comparable(column, "o."))
            .collect(joining(" AND "));
    return session.number(
        "SELECT %s FROM %s t WHERE NOT EXISTS (SELECT 1 FROM %s o WHERE %s)"
            .formatted(dialect.countAll(), target.ownRows(table), target.ownRows(other), sameKey));
  }
}
