package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.FormatMethod;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Writes a work table's rows into a live table, and checks that an Upsert is safe. */
public abstract class LiveWriter {
  protected final Session session;
  protected final Dialect dialect;

  protected LiveWriter(Session session) {
    this.session = session;
    this.dialect = session.dialect();
  }

  /** Text to append to each statement, such as a warehouse's OPTION (LABEL = …). */
  protected String ending() {
    return "";
  }

  /** Prepares the session at the start of a transaction that writes live tables. */
  protected void begin() {}

  /** Whether a {@link LiveTable.Pause} can name tables that the publish must lock at its start. */
  protected boolean disablingNeedsEarlyLocks() {
    return true;
  }

  /** Inserts the rows of a query, identity values included, and returns how many. */
  protected abstract long insert(TableName into, LiveTableWrite write, String query);

  /** Like {@link #insert}, for this many rows into an empty table that the publish has locked. */
  protected long fill(TableName into, LiveTableWrite write, String query, long rows) {
    return insert(into, write, query);
  }

  /** An UPDATE of the live table (alias l) from a join with the work table (alias w). */
  protected abstract String update(
      String live, String assignments, TableName work, String joinCondition);

  /** Whether the error is the violation of a primary key, a unique key or a unique index. */
  protected abstract boolean isDuplicateKey(SQLException error);

  protected abstract String dropIndex(TableName table, String name);

  /**
   * Like {@link #update}, but deletes the rows and inserts them again, so that rows can swap unique
   * values. Empty if the engine checks unique keys only at the end of a statement.
   */
  protected Optional<String> reinsert(
      TableName live, LiveTableWrite write, TableName work, String joinCondition) {
    return Optional.empty();
  }

  final Optional<String> reinsert(LiveTableWrite write, TableName work) {
    return write.updated().isEmpty()
        ? Optional.empty()
        : reinsert(write.table(), write, work, sameKey(write));
  }

  /** An expression for comparing the column exactly. Empty if = is exact already. */
  public abstract Optional<String> exactly(Column column, String reference);

  /** A condition for exact equality. It includes a plain =, so that the server can use an index. */
  public final String sameValue(Column column, String left, String right) {
    return equal(column, left, right)
        + compareExactly(column, left, "=", right).map(exact -> " AND " + exact).orElse("");
  }

  /** A plain =. The left side is a column of a live table, and the right one of a work table. */
  private String equal(Column column, String left, String right) {
    return comparable(column, left) + " = " + right;
  }

  /** A live table's column, in a form that can be compared with that of a work table. */
  protected String comparable(Column column, String reference) {
    return reference;
  }

  /**
   * Throws if an Upsert's keys are NULL, duplicated or altered. It runs before any lock is taken.
   */
  public final void requireUsableKeys(TablePlan plan, VerificationResult proof) {
    List<String> keys = requireNonNull(plan.merging()).keys();
    if (keys.isEmpty()) {
      return;
    }
    String named = String.join(", ", keys);
    for (ColumnMapping.Pair pair : plan.mapping().columns()) {
      if (plan.transform() == null
          && keys.contains(pair.target().name())
          && proof.losses().touched(pair.source().name())) {
        throw refusal(
            "values of the key (%s) were rounded or cut, and might match the wrong rows. Widen column %s, or choose other keys",
            named, pair.target().name());
      }
    }
    String work = dialect.quote(proof.workTable());
    long unkeyed = count(work + " WHERE " + dialect.join(keys, "%s IS NULL", " OR "));
    if (unkeyed > 0) {
      throw refusal(
          "the key (%s) is NULL in %d of the source's rows. Leave them out with where, or choose other keys",
          named, unkeyed);
    }
    long shared =
        count(
            "(SELECT 1 AS one FROM %s GROUP BY %s HAVING %s > 1) d"
                .formatted(work, dialect.join(keys, "%s", ", "), dialect.countAll()));
    if (shared > 0) {
      throw refusal(
          "several of the source's rows share a value of the key (%s), as the target compares it (%d such values). Fix the rows or the column's collation, or choose other keys",
          named, shared);
    }
  }

  /**
   * Writes the rows in the open transaction, which holds the table's lock.
   *
   * @param alterations ALTER statements, which run after the old rows are deleted
   */
  final void write(
      TableName live, LiveTableWrite write, VerificationResult proof, List<String> alterations) {
    TableName work = proof.workTable();
    if (write.deletes()) {
      session.execute("DELETE FROM " + ownRows(live, write));
    }
    alterations.forEach(session::execute);
    String rows = allRows(write, work);
    long matched = 0;
    if (write.merging().mode() == WriteMode.Upsert) {
      requireTrueMatches(live, write, work);
      matched =
          write.updated().isEmpty()
              ? count(matches(live, write, work))
              : session.execute(
                  write.reinserts()
                      ? reinsert(write, work).orElseThrow()
                      : update(ownRows(live, write), assignments(write), work, sameKey(write)));
      rows += " WHERE NOT " + isThere(live, write, sameKey(write));
    }
    boolean wasEmpty = write.merging().mirrorsSource() && !write.deletes();
    long written =
        wasEmpty
            ? fill(live, write, rows, proof.checksum().rows())
            : matched + insert(live, write, rows);
    if (written < proof.checksum().rows()) {
      throw new MigrationException(
          Reason.TargetIncompatible,
          "the target table took %d of %d verified rows, so it was left as it was. Look for an index that ignores duplicates."
              .formatted(written, proof.checksum().rows()));
    } else if (written > proof.checksum().rows()) {
      throw sharedKeys();
    }
  }

  /** Throws if an Upsert's key matches several rows. Call it before {@link #statements}. */
  public final void requireSingleMatches(TableName live, LiveTableWrite write, TableName work) {
    if (write.merging().mode() == WriteMode.Upsert) {
      requireTrueMatches(live, write, work);
      if (count(matches(live, write, work))
          > count(dialect.quote(work) + " w WHERE " + isThere(live, write, sameKey(write)))) {
        throw sharedKeys();
      }
    }
  }

  /**
   * The statements of an Append or Upsert, which do nothing unless the condition holds. They
   * compare keys exactly, because other writers may have added rows since the checks.
   */
  public final List<String> statements(
      TableName live, LiveTableWrite write, TableName work, String condition) {
    String insert =
        "INSERT INTO %s (%s) %s WHERE %s"
            .formatted(
                dialect.quote(live),
                dialect.columnList(write.columns()),
                allRows(write, work),
                condition);
    if (write.merging().mode() != WriteMode.Upsert) {
      return List.of(insert + ending());
    }
    String sameKey =
        sameKey(write)
            + keys(write).stream()
                .flatMap(key -> compareExactly(key, "=").stream())
                .map(same -> " AND " + same)
                .collect(joining());
    insert += " AND NOT " + isThere(live, write, sameKey) + ending();
    return write.updated().isEmpty()
        ? List.of(insert)
        : List.of(
            update(ownRows(live, write), assignments(write), work, sameKey + " AND " + condition)
                + ending(),
            insert);
  }

  /** Throws if matched rows differ in their exact key, or in a column that cannot be updated. */
  private void requireTrueMatches(TableName live, LiveTableWrite write, TableName work) {
    String matchesWhere = matches(live, write, work) + " WHERE ";
    for (Column key : keys(write)) {
      long lookalikes =
          compareExactly(key, "<>").map(differs -> count(matchesWhere + differs)).orElse(0L);
      if (lookalikes > 0) {
        throw refusal(
            "in key column %s, %d of the source's rows match a row of the target that differs in letter case, accents, padding or offset. Fix the rows or the column's collation",
            key.name(), lookalikes);
      }
    }
    for (Column column : write.columns()) {
      if (!keys(write).contains(column) && !write.updated().contains(column)) {
        String differs =
            "l.%1$s <> w.%1$s OR (l.%1$s IS NULL AND w.%1$s IS NOT NULL) OR (l.%1$s IS NOT NULL AND w.%1$s IS NULL)"
                    .formatted(dialect.quote(column.name()))
                + compareExactly(column, "<>").map(exact -> " OR " + exact).orElse("");
        if (count(matchesWhere + differs) > 0) {
          throw refusal(
              "rows with the same key differ in column %s, which as an identity or distribution column cannot be updated. Omit it under columns, or make it the key",
              column.name());
        }
      }
    }
  }

  private static List<Column> keys(LiveTableWrite write) {
    return write.columns().stream()
        .filter(column -> write.merging().keys().contains(column.name()))
        .toList();
  }

  private Optional<String> compareExactly(Column column, String operator) {
    String name = dialect.quote(column.name());
    return compareExactly(column, "l." + name, operator, "w." + name);
  }

  private Optional<String> compareExactly(
      Column column, String left, String operator, String right) {
    return exactly(column, left)
        .map(exact -> exact + " " + operator + " " + exactly(column, right).orElseThrow());
  }

  private String sameKey(LiveTableWrite write) {
    return keys(write).stream()
        .map(key -> equal(key, "l." + dialect.quote(key.name()), "w." + dialect.quote(key.name())))
        .collect(joining(" AND "));
  }

  private String assignments(LiveTableWrite write) {
    return write.updated().stream()
        .map(column -> "%1$s = w.%1$s".formatted(dialect.quote(column.name())))
        .collect(joining(", "));
  }

  private String ownRows(TableName live, LiveTableWrite write) {
    return write.live().ownRows(dialect.quote(live));
  }

  private String allRows(LiveTableWrite write, TableName work) {
    return "SELECT " + dialect.columnList(write.columns()) + " FROM " + dialect.quote(work) + " w";
  }

  private String matches(TableName live, LiveTableWrite write, TableName work) {
    return dialect.quote(work) + " w JOIN " + ownRows(live, write) + " l ON " + sameKey(write);
  }

  private String isThere(TableName live, LiveTableWrite write, String sameKey) {
    return "EXISTS (SELECT 1 FROM " + ownRows(live, write) + " l WHERE " + sameKey + ")";
  }

  private static MigrationException sharedKeys() {
    return new MigrationException(
        Reason.TargetIncompatible,
        "nothing was upserted: the target table has rows that share a key of the source's. Fix them, or choose other keys.");
  }

  private long count(String from) {
    return session.number("SELECT " + dialect.countAll() + " FROM " + from + ending());
  }

  @FormatMethod
  private static MigrationException refusal(String format, Object... arguments) {
    return new MigrationException(
        Reason.ValueDoesNotFit,
        "nothing was upserted: " + String.format(Locale.ROOT, format, arguments) + ".");
  }
}
