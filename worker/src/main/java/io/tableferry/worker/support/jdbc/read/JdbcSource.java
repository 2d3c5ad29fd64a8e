package io.tableferry.worker.support.jdbc.read;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.KeyAxis;
import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.Slice;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.KeySampler;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceCatalog;
import io.tableferry.worker.spi.SourceStatistics;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.StorageLayout;
import io.tableferry.worker.spi.Throttle;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlSyntax;
import io.tableferry.worker.support.jdbc.SqlText;
import io.tableferry.worker.support.jdbc.UserSql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Base class of JDBC sources, with the queries that are the same on every engine. */
public abstract class JdbcSource implements Source, SourceCatalog, SourceStatistics, KeySampler {
  protected static final String NO_ROWS = "1 = 0";

  protected final Session session;
  private final Dialect dialect;
  private final UserSql userSql;

  protected JdbcSource(Session session, SqlSyntax syntax) {
    this.session = session;
    this.dialect = session.dialect();
    this.userSql = new UserSql(syntax, this::admit);
  }

  /** Runs {@code SELECT columns FROM from}. */
  protected abstract RowReader select(List<Column> columns, FromClause from);

  /** Describes a table or a view. */
  protected abstract SourceTable describe(TableName table);

  /** Describes the result of a query that selects no rows. */
  protected abstract List<ResultColumn> describeResult(String query);

  protected abstract Slicing slicing();

  /** How to sample and split one table or query. That may depend on how the table is stored. */
  protected Slicing slicing(SourceRelation relation) {
    return slicing();
  }

  /** Lets an engine refuse a user's SQL by throwing. Called before each statement that uses it. */
  protected void admit(SqlText text) {}

  @Override
  public SourceCatalog catalog() {
    return this;
  }

  @Override
  public SourceStatistics statistics() {
    return this;
  }

  @Override
  public SourceTable describe(SourceRelation relation) {
    SourceTable own =
        relation.query() == null
            ? describe(relation.name())
            : ResultColumn.shape(allColumns(relation));
    if (relation.expressions().isEmpty()) {
      return own;
    }
    List<String> order =
        Collections.disjoint(own.unsupported().keySet(), relation.expressions().keySet())
            ? own.columns().stream().map(Column::name).toList()
            : allColumns(relation).stream().map(ResultColumn::name).toList();
    List<ResultColumn> computed = new ArrayList<>();
    relation.expressions().forEach((name, sql) -> computed.add(describe(relation, name, sql)));
    return own.withComputed(ResultColumn.shape(computed), order);
  }

  private List<ResultColumn> allColumns(SourceRelation relation) {
    List<ResultColumn> columns =
        describeResult(origin(relation).where(List.of(NO_ROWS)).select("*"));
    if (columns.isEmpty()) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "the source describes no columns for the query. Select some, or copy from a view of it.");
    }
    return columns;
  }

  private ResultColumn describe(SourceRelation relation, String name, String expression) {
    String sql = userSql.expression(name, expression);
    // The expression goes into WHERE too, so that the server refuses aggregates, window functions
    // and set-returning functions. Their results would depend on how the table is partitioned.
    FromClause from = origin(relation).where(List.of(NO_ROWS, sql + " IS NULL"));
    try {
      ResultColumn found = describeResult(from.select(sql + " AS computed")).get(0);
      return new ResultColumn(
          name, found.declared(), found.column().map(column -> column.renamed(name)));
    } catch (MigrationException e) {
      if (e.reason() != Reason.StatementFailed) {
        throw e;
      }
      throw new MigrationException(
          Reason.InvalidSpec,
          "%s must give one value from one row, and the source refuses it: %s"
              .formatted(UserSql.expressionOf(name), e.failure().message()));
    }
  }

  @Override
  public RowReader read(RowSelection rows, List<Column> columns) {
    // Fail if the table was rewritten since planning. This is checked again after the read, because
    // a rewrite can still happen until the read takes its lock.
    requireSameStorage(rows);
    FromClause from = computed(rows.relation(), columns, from(rows));
    RowReader reader = Throttle.of(session.spec(), select(columns, from));
    return new RowReader() {
      @Override
      public boolean read(Batch batch) {
        boolean more = reader.read(batch);
        if (!more) {
          requireSameStorage(
              rows); // before the last read returns, so that the partition cannot commit
        }
        return more;
      }

      @Override
      public void close() {
        reader.close();
      }
    };
  }

  @Override
  public boolean hasStorageOf(RowSelection rows) {
    Slice range = rows.range();
    return range == null
        || slicing(rows.relation())
            .byStorage()
            .map(storage -> storage.holds(rows.table(), range))
            .orElse(true);
  }

  private void requireSameStorage(RowSelection rows) {
    if (!hasStorageOf(rows)) {
      throw new MigrationException(
          Reason.SourceChanged,
          "the source table was rewritten or partitioned anew after planning, so its rows have moved between the planned ranges. Retry to copy it from the start.");
    }
  }

  @Override
  public void check(RowSelection rows, List<Column> columns) {
    FromClause none = from(rows, "", List.of(NO_ROWS));
    session.strings(
        columns.isEmpty()
            ? none.select("1")
            : computed(rows.relation(), columns, none).select(dialect.columnList(columns)));
  }

  @Override
  public SizeEstimate estimate(RowSelection rows, List<Column> columns) {
    return new Sampler(this, rows).size(columns);
  }

  @Override
  public StorageLayout layout(SourceRelation relation, SourceTable shape) {
    return slicing(relation).layout(relation, shape, origin(relation));
  }

  @Override
  public Optional<KeySampler> keySampler() {
    return Optional.of(this);
  }

  @Override
  public boolean canOrder(Column column) {
    return slicing().canOrder(column);
  }

  @Override
  public KeySample sample(RowSelection rows, List<Column> key, SizeEstimate size, int partitions) {
    return new Sampler(this, rows).sample(key, size, partitions);
  }

  /** Adds computed columns in an outer query, so that WHERE still sees the original columns. */
  private FromClause computed(SourceRelation relation, List<Column> columns, FromClause own) {
    if (relation.expressions().isEmpty()) {
      return own;
    }
    List<String> list = new ArrayList<>();
    for (Column column : columns) {
      String sql = relation.expressions().get(column.name());
      String name = dialect.quote(column.name());
      list.add(sql == null ? name : userSql.expression(column.name(), sql) + " AS " + name);
    }
    return own.derived(String.join(", ", list), "computed");
  }

  @Override
  public long count(RowSelection rows) {
    return session.number(from(rows).select(dialect.countAll()));
  }

  @Override
  public Optional<Partitions.Bounds> span(RowSelection rows, Column column) {
    String key = dialect.quote(column.name());
    String list =
        "MIN(%s) AS %s, MAX(%s) AS %s"
            .formatted(key, dialect.quote("low"), key, dialect.quote("high"));
    Batch batch = aggregate(rows, list, List.of(column.renamed("low"), column.renamed("high")));
    KeyAxis axis = KeyAxis.of(column.type()).orElseThrow();
    return axis.position(column.type(), batch.column(0), 0)
        .flatMap(
            low ->
                axis.position(column.type(), batch.column(1), 0)
                    .map(high -> new Partitions.Bounds(low, high)));
  }

  /** Reads the one row that a select list of aggregates returns. */
  final Batch aggregate(RowSelection rows, String list, List<Column> columns) {
    Batch batch = new Batch(columns.size());
    try (RowReader reader = select(columns, from(rows).derived(list, "ends"))) {
      reader.read(batch);
    }
    return batch;
  }

  @Override
  public void close() {
    session.close();
  }

  /** The complete query for these rows. A row limit can be appended to it. */
  protected final String selectAll(RowSelection rows, List<Column> columns) {
    return computed(rows.relation(), columns, from(rows)).select(dialect.columnList(columns));
  }

  /** The table or query that these rows come from, with the WHERE clause that selects them. */
  protected final FromClause from(RowSelection rows) {
    return from(rows, "", List.of());
  }

  /** Like {@link #from(RowSelection)}, with a TABLESAMPLE clause and further conditions. */
  final FromClause from(RowSelection rows, String pageSample, List<String> more) {
    List<String> conditions = new ArrayList<>();
    if (rows.where() != null) {
      conditions.add(userSql.condition(rows.where()));
    }
    if (rows.range() != null) {
      conditions.add(new SliceConditions(dialect, slicing()).of(rows.table(), rows.range()));
    }
    if (rows.window() != null) {
      conditions.addAll(new SliceConditions(dialect, slicing()).of(rows.window()));
    }
    conditions.addAll(more);
    return origin(rows.relation()).followedBy(pageSample).where(conditions);
  }

  private FromClause origin(SourceRelation relation) {
    if (relation.query() == null) {
      return FromClause.of((relation.only() ? "ONLY " : "") + dialect.quote(relation.name()));
    }
    UserSql.Subquery query = userSql.query("query", relation.query());
    return new FromClause(query.with(), query.body() + " " + dialect.quote(relation.name().name()));
  }
}
