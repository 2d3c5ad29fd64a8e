package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.write.LiveWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Builds the statements that apply one table's changes in a batch's transaction. */
final class StageScript {
  /** The staging table's alias. It must differ from all live tables' names, which have no alias. */
  private static final String STAGE = TableCopy.WORK_TABLE_PREFIX + "s";

  private final Dialect dialect;
  private final LiveWriter writer;
  private final String label;
  private final String copies;
  private final ChangeStagingTable stage;
  private final List<Integer> kept;
  private final TableChanges changes;
  private final Map<String, List<String>> trustedKeys;
  private final String live;
  private final String staged;
  private final String action;

  /**
   * @param label the OPTION clause that identifies this worker's statements
   * @param kept the positions of the columns in which some row keeps the live table's value
   */
  StageScript(
      Dialect dialect,
      ApplierDialect engine,
      String label,
      ChangeStagingTable stage,
      List<Integer> kept) {
    this.dialect = dialect;
    this.writer = engine.writer();
    this.label = label;
    this.copies = dialect.quote(new TableName(stage.table().schema(), "copies"));
    this.stage = stage;
    this.kept = kept;
    this.changes = stage.changes();
    this.trustedKeys = engine.trustedKeys(changes.table());
    this.live = dialect.quote(changes.table());
    this.staged = dialect.quote(stage.table()) + " " + STAGE;
    this.action = STAGE + "." + ChangeStagingTable.name(changes.columns().size());
  }

  TableChanges changes() {
    return changes;
  }

  void addTo(TransactionScript script) {
    if (stage.hasRows()) {
      if (!kept.isEmpty()) {
        fillKeptValues(script);
      }
      requireSingleKeys(script);
    }
    if (changes.truncated()) {
      // Synapse allows no TRUNCATE in a transaction, and in Fabric it would block readers.
      script.add("DELETE FROM " + live + label);
    } else if (stage.hasRows()) {
      String sameKey = sameKey(dialect.quote(changes.table().name()), changes.key()::get);
      script.add(
          "DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s WHERE %s)%s"
              .formatted(live, staged, sameKey, label));
    }
    if (stage.hasRows()) {
      insert(script);
      trustedKeys.forEach((name, columns) -> requireUnique(script, name, columns));
    }
    requireLatestCopy(script);
  }

  /** Rolls back if a type conversion has made two different source keys equal. */
  private void requireSingleKeys(TransactionScript script) {
    String key = changes.key().stream().map(this::exactValue).collect(joining(", "));
    stopIf(
        script,
        "SELECT 1 FROM %s WHERE %s GROUP BY %s HAVING COUNT_BIG(*) > 1"
            .formatted(staged, isWritten(), key),
        Reason.ValueDoesNotFit,
        "two changed rows have the same key in the target's types, so none was applied. Give the key's columns types that hold their values exactly, and reload the table.");
  }

  /** The SQL to group a key column exactly. A datetimeoffset needs its offset and its value. */
  private String exactValue(int position) {
    Column column = stage.copied().get(position);
    String exact = writer.exactly(column, at(position)).orElse(at(position));
    return column.type().family() == Family.TIMESTAMP_TZ ? exact + ", " + at(position) : exact;
  }

  private void fillKeptValues(TransactionScript script) {
    String keeps = action + " LIKE '" + TableChanges.KEEP + "%'";
    String sameRow = sameKey("l", part -> stage.copied().size() + 1 + part);
    stopIf(
        script,
        "SELECT 1 FROM %s WHERE %s AND NOT EXISTS (SELECT 1 FROM %s l WHERE %s)"
            .formatted(staged, keeps, live, sameRow),
        Reason.TargetChanged,
        "the target table lacks a row that the source has updated, and the source does not send all of its values. Let nothing else write the table, and give it a new reload value.");
    String join = "%s JOIN %s l ON %s AND %s".formatted(staged, live, sameRow, keeps);
    stopIf(
        script,
        "SELECT 1 FROM (SELECT COUNT_BIG(*) AS total FROM %s) found CROSS JOIN (SELECT COUNT_BIG(*) AS total FROM %s WHERE %s) wanted WHERE found.total <> wanted.total"
            .formatted(join, staged, keeps),
        Reason.TargetChanged,
        "the target table has several rows with the key of one that the source has updated. Let nothing else write the table, and give it a new reload value.");
    String assignments =
        kept.stream()
            .map(
                position ->
                    "%s = CASE WHEN %s LIKE '%s1%%' THEN %s ELSE %s END"
                        .formatted(
                            ChangeStagingTable.name(position),
                            action,
                            TableChanges.KEEP + "_".repeat(position),
                            liveAt(position),
                            at(position)))
            .collect(joining(", "));
    script.add("UPDATE %s SET %s FROM %s%s".formatted(STAGE, assignments, join, label));
  }

  private void insert(TransactionScript script) {
    String values =
        IntStream.range(0, stage.copied().size())
            .mapToObj(ChangeStagingTable::name)
            .collect(joining(", "));
    script.add(
        "INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s%s"
            .formatted(
                live, dialect.columnList(stage.copied()), values, staged, isWritten(), label));
  }

  /** Checks a unique key, which the warehouse does not enforce, for the values of this batch. */
  private void requireUnique(TransactionScript script, String key, List<String> columns) {
    String written =
        IntStream.range(0, stage.copied().size())
            .filter(position -> columns.contains(stage.copied().get(position).name()))
            .mapToObj(position -> " AND " + liveAt(position) + " = " + at(position))
            .collect(joining());
    stopIf(
        script,
        "SELECT 1 FROM %s l WHERE EXISTS (SELECT 1 FROM %s WHERE %s%s) GROUP BY %s HAVING COUNT_BIG(*) > 1"
            .formatted(live, staged, isWritten(), written, dialect.join(columns, "l.%s", ", ")),
        Reason.ValueDoesNotFit,
        "rows would share a value of the target table's key %s, which the warehouse trusts without checking. Fix the rows, or run: ALTER TABLE %s DROP CONSTRAINT %s"
            .formatted(key, live, dialect.quote(key)));
  }

  /**
   * Rolls back if a later copy may have replaced the table. A copy becomes Verified before its
   * publish. So a copy that is not Verified yet publishes after these writes, and overwrites them.
   */
  private void requireLatestCopy(TransactionScript script) {
    TableCopy copy = changes.copy();
    stopIf(
        script,
        "SELECT 1 FROM %s WHERE table_key = %s AND epoch > %d AND copy_state IN ('Verified', 'Published')"
            .formatted(copies, Dialect.string(copy.tableKey()), copy.epoch()),
        Reason.TargetChanged,
        "a later copy was published over the one that the sync follows, or is about to be. If another migration made it, let only one write the table, and give it a new reload value.");
    stopIf(
        script,
        "SELECT 1 WHERE OBJECT_ID(N%s) <> %d"
            .formatted(
                Dialect.string(live), Long.parseLong(requireNonNull(copy.proof()).tableId())),
        Reason.TargetChanged,
        "the target table was replaced while a batch was staged. Give the table a new reload value.");
  }

  private void stopIf(TransactionScript script, String query, Reason reason, String message) {
    script.stopIf(query, () -> new TableFailure(changes, new Failure(reason, message)));
  }

  private String isWritten() {
    return action + " <> '" + TableChanges.DELETE + "'";
  }

  /** Joins live and staged rows by key. The function gives each key column's staged position. */
  private String sameKey(String liveAlias, Function<Integer, Integer> positionOfPart) {
    List<String> conditions = new ArrayList<>();
    for (int part = 0; part < changes.key().size(); part++) {
      Column column = stage.copied().get(changes.key().get(part));
      String there = liveAlias + "." + dialect.quote(column.name());
      conditions.add(writer.sameValue(column, there, at(positionOfPart.apply(part))));
    }
    return String.join(" AND ", conditions);
  }

  private String liveAt(int position) {
    return "l." + dialect.quote(stage.copied().get(position).name());
  }

  private static String at(int position) {
    return STAGE + "." + ChangeStagingTable.name(position);
  }
}
