package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.Transform;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlText;
import io.tableferry.worker.support.jdbc.UserSql;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.ResultColumn;
import io.tableferry.worker.support.tsql.TSqlQueries;
import java.util.List;

/**
 * Runs a spec's {@code transform}, a SELECT that knows a table's verified rows as {@code staged}.
 */
public final class Transformer {
  private static final String STAGED = "staged";
  private static final String COLLATE = " COLLATE ";

  private final Session session;
  private final Dialect dialect;
  private final String label;

  /** The label is a clause that ends a statement. */
  public Transformer(Session session, String label) {
    this.session = session;
    this.dialect = session.dialect();
    this.label = label;
  }

  /** The result's columns, found without a table to select from. */
  public SourceTable describe(String sql, List<Column> staged) {
    String noRows = staged.stream().map(this::typedNull).collect(joining(", ", "SELECT ", ""));
    try {
      return ResultColumn.shape(TSqlQueries.describeResult(session, over(noRows, sql).select("*")));
    } catch (MigrationException e) {
      throw e.reason() != Reason.StatementFailed
          ? e
          : new MigrationException(
              Reason.InvalidSpec,
              "the warehouse refuses the transform, in which the copied rows are the table staged, with the columns %s. %s"
                  .formatted(
                      staged.stream().map(Column::name).collect(joining(", ")),
                      e.failure().message()));
    }
  }

  private String typedNull(Column column) {
    List<String> typeAndCollation = Splitter.on(COLLATE).splitToList(column.declaration());
    return "CAST(NULL AS "
        + typeAndCollation.get(0)
        + ")"
        + (typeAndCollation.size() > 1 ? COLLATE + typeAndCollation.get(1) : "")
        + " AS "
        + dialect.quote(column.name());
  }

  /**
   * Fills a work table, which is there and empty, from the table that a proof is about. The result
   * goes by way of a table of its own, since a pool takes a WITH clause in CTAS and not in INSERT.
   *
   * @param scratch a name for that table, which the caller drops
   * @param tableOptions what the warehouse needs between that name and AS
   * @return how many rows the work table has
   */
  public long run(
      TablePlan plan,
      VerificationResult staged,
      TableName scratch,
      String tableOptions,
      TableName work) {
    Transform transform = requireNonNull(plan.transform());
    List<Column> planned = transform.result().sourceColumns();
    // A table that it joins may have been altered, and the insert would round or cut without a
    // word.
    if (!describe(transform.sql(), plan.targetColumns()).columns().equals(planned)) {
      throw new MigrationException(
          Reason.TargetChanged,
          "the transform gives other columns than at planning. Retry to plan again.");
    }
    String rows =
        "SELECT "
            + dialect.columnList(plan.targetColumns())
            + " FROM "
            + dialect.quote(staged.workTable());
    try {
      session.execute(
          "CREATE TABLE %s %s AS %s%s"
              .formatted(
                  dialect.quote(scratch),
                  tableOptions,
                  over(rows, transform.sql()).select(dialect.columnList(planned)),
                  label));
      session.execute(
          "INSERT INTO %s (%s) SELECT %s FROM %s%s"
              .formatted(
                  dialect.quote(work),
                  dialect.columnList(transform.result().targetColumns()),
                  dialect.columnList(planned),
                  dialect.quote(scratch),
                  label));
    } catch (MigrationException e) {
      throw e.reason().isTransient()
          ? e
          : new MigrationException(
              e.reason(),
              "the transform failed, and nothing was published. "
                  + e.failure().message()
                  + " Mend it or the rows, and retry.");
    }
    return session.number("SELECT " + dialect.countAll() + " FROM " + dialect.quote(work) + label);
  }

  private static FromClause over(String stagedRows, String sql) {
    UserSql.Subquery query =
        new UserSql(TSqlQueries.SYNTAX, Transformer::requireStaged).query("transform", sql);
    String ownTables =
        query.with().isEmpty() ? " " : ", " + query.with().substring("WITH".length());
    return new FromClause(
        "WITH " + STAGED + " AS (" + stagedRows + ")" + ownTables, query.body() + " transformed");
  }

  /** Otherwise rows that nothing verified would be published as the copy. */
  private static void requireStaged(SqlText text) {
    if (text.tokens().stream()
        .noneMatch(token -> token.isName() && token.text().equalsIgnoreCase(STAGED))) {
      throw text.invalid("does not read the copied rows. Select FROM staged");
    }
  }
}
