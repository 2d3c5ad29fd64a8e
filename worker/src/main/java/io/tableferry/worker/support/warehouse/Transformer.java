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

/** Runs a spec's {@code transform}: a SELECT that reads the verified rows as {@code staged}. */
record Transformer(Session session, String label) {
  private static final String STAGED = "staged";
  private static final String COLLATE = " COLLATE ";

  /** Finds the result's columns. It works before any table has been created. */
  SourceTable describe(String sql, List<Column> staged) {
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
    List<String> parts = Splitter.on(COLLATE).splitToList(column.declaration());
    String collation = parts.size() > 1 ? COLLATE + parts.get(1) : "";
    return "CAST(NULL AS %s)%s AS %s"
        .formatted(parts.get(0), collation, session.dialect().quote(column.name()));
  }

  /**
   * Runs the transform over the verified rows, and fills the empty work table. The result goes
   * through a scratch table, because Synapse allows a WITH clause in CTAS but not in INSERT.
   *
   * @param scratch the name of the scratch table, which the caller drops
   * @param tableOptions the options of CREATE TABLE that come before AS
   * @return how many rows the work table has
   */
  long run(
      TablePlan plan,
      VerificationResult staged,
      TableName scratch,
      String tableOptions,
      TableName work) {
    Dialect dialect = session.dialect();
    Transform transform = requireNonNull(plan.transform());
    List<Column> planned = transform.result().sourceColumns();
    // Check the types again: if a joined table was altered, the INSERT could truncate silently.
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
              "the transform failed, and nothing was published. %s Fix it or the rows, and retry."
                  .formatted(e.failure().message()));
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

  /** Refuses a transform that does not read {@code staged}: it would publish unverified rows. */
  private static void requireStaged(SqlText text) {
    if (text.tokens().stream()
        .noneMatch(token -> token.isName() && token.text().equalsIgnoreCase(STAGED))) {
      throw text.invalid("%s does not read the copied rows. Select FROM staged.");
    }
  }
}
