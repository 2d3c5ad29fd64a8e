package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The SQL that writes rows into a live table in PostgreSQL. */
final class PostgresLiveWriter extends LiveWriter {
  PostgresLiveWriter(Session session) {
    super(session);
  }

  /**
   * Constraints are checked immediately, because a table with pending checks cannot be altered.
   *
   * <p>The timeout makes the server end the session of a frozen worker. Other workers cannot always
   * fence that session, because its application_name identifies only one of the tables it locks.
   */
  @Override
  protected void begin() {
    session.execute(
        "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL idle_in_transaction_session_timeout = '45s'");
  }

  @Override
  protected long insert(TableName into, LiveTableWrite write, String query) {
    return session.execute(
        "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE %s"
            .formatted(dialect.quote(into), dialect.columnList(write.columns()), query));
  }

  @Override
  protected String update(String live, String assignments, TableName work, String joinCondition) {
    return "UPDATE %s l SET %s FROM %s w WHERE %s"
        .formatted(live, assignments, dialect.quote(work), joinCondition);
  }

  /**
   * Updates rows by deleting and inserting them. PostgreSQL checks a unique key row by row, so an
   * UPDATE cannot swap two values. ORDER BY makes the DELETE finish before the INSERT begins.
   * Columns that are not updated keep their values.
   */
  @Override
  protected Optional<String> reinsert(
      TableName live, LiveTableWrite write, TableName work, String joinCondition) {
    List<String> stored =
        session.strings(
            "SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
            dialect.quote(live));
    Set<String> updated = write.updated().stream().map(Column::name).collect(toSet());
    return Optional.of(
        "WITH moved AS (DELETE FROM %7$s l USING %2$s w WHERE %3$s RETURNING %4$s) INSERT INTO %1$s (%5$s) OVERRIDING SYSTEM VALUE SELECT * FROM moved ORDER BY %6$s"
            .formatted(
                dialect.quote(live),
                dialect.quote(work),
                joinCondition,
                stored.stream()
                    .map(name -> (updated.contains(name) ? "w." : "l.") + dialect.quote(name))
                    .collect(joining(", ")),
                stored.stream().map(dialect::quote).collect(joining(", ")),
                dialect.quote(write.merging().keys().get(0)),
                write.live().ownRows(dialect.quote(live))));
  }

  @Override
  protected String comparable(Column column, String reference) {
    return PostgresUserTypes.comparable(column, reference);
  }

  @Override
  protected boolean isDuplicateKey(SQLException error) {
    return "23505".equals(error.getSQLState());
  }

  @Override
  protected String dropIndex(TableName table, String name) {
    return "DROP INDEX IF EXISTS " + dialect.quote(new TableName(table.schema(), name));
  }

  @Override
  public Optional<String> exactly(Column column, String reference) {
    return column.type().family() == ColumnType.Family.TEXT
        ? Optional.of(reference + "::text COLLATE \"C\"")
        : Optional.empty();
  }
}
