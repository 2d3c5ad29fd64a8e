package io.tableferry.worker.support.warehouse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import io.tableferry.worker.support.jdbc.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The statements with which one table takes part in a batch's transaction. */
final class StageScript {
  /** The stage's alias. A DELETE can give the live table none, and no live table has this name. */
  private static final String STAGE = TableCopy.WORK_TABLE_PREFIX + "s";

  private final Dialect dialect;
  private final ApplierDialect engine;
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
   * @param label a clause that ends a statement
   * @param kept the places of the columns whose value some row keeps
   */
  StageScript(
      Dialect dialect,
      ApplierDialect engine,
      String label,
      ChangeStagingTable stage,
      List<Integer> kept) {
    this.dialect = dialect;
    this.engine = engine;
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
      // A pool takes no TRUNCATE in a transaction, and in Fabric it would keep readers out.
      script.add("DELETE FROM " + live + label);
    } else if (stage.hasRows()) {
      script.add(
          "DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s WHERE %s)%s"
              .formatted(
                  live,
                  staged,
                  sameKey(dialect.quote(changes.table().name()), changes.key()::get),
                  label));
    }
    if (stage.hasRows()) {
      insert(script);
      trustedKeys.forEach((name, columns) -> requireUnique(script, name, columns));
    }
    requireLatestCopy(script);
  }

  /** The source's keys differ, but a conversion may have made two the same. */
  private void requireSingleKeys(TransactionScript script) {
    String key =
        changes.key().stream()
            .map(
                place ->
                    exactly(stage.copied().get(place), at(place)).orElse(at(place))
                        + (isOffset(place) ? ", " + at(place) : ""))
            .collect(joining(", "));
    stopIf(
        script,
        "SELECT 1 FROM %s WHERE %s GROUP BY %s HAVING COUNT_BIG(*) > 1"
            .formatted(staged, isWritten(), key),
        Reason.ValueDoesNotFit,
        "two changed rows have the same key in the target's types, so none was applied. Give the key's columns types that hold their values exactly, and reload the table.");
  }

  /** Of such a value, what is compared exactly is only its offset. */
  private boolean isOffset(int place) {
    return stage.copied().get(place).type().family() == ColumnType.Family.TIMESTAMP_TZ;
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
                place ->
                    "%s = CASE WHEN %s LIKE '%s1%%' THEN l.%s ELSE %s END"
                        .formatted(
                            ChangeStagingTable.name(place),
                            action,
                            TableChanges.KEEP + "_".repeat(place),
                            dialect.quote(stage.copied().get(place).name()),
                            at(place)))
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

  /** Looks only at the values that this batch has written. */
  private void requireUnique(TransactionScript script, String key, List<String> columns) {
    String written =
        IntStream.range(0, stage.copied().size())
            .filter(place -> columns.contains(stage.copied().get(place).name()))
            .mapToObj(
                place ->
                    " AND l." + dialect.quote(stage.copied().get(place).name()) + " = " + at(place))
            .collect(joining());
    stopIf(
        script,
        "SELECT 1 FROM %s l WHERE EXISTS (SELECT 1 FROM %s WHERE %s%s) GROUP BY %s HAVING COUNT_BIG(*) > 1"
            .formatted(
                live,
                staged,
                isWritten(),
                written,
                columns.stream()
                    .map(column -> "l." + dialect.quote(column))
                    .collect(joining(", "))),
        Reason.ValueDoesNotFit,
        "rows would share a value of the target table's key %s, which the warehouse trusts without checking. Mend the rows, or run: ALTER TABLE %s DROP CONSTRAINT %s"
            .formatted(key, live, dialect.quote(key)));
  }

  /**
   * It comes after the writes. A copy is Verified before its rows go in, so one that is not yet
   * will replace all that was written here.
   */
  private void requireLatestCopy(TransactionScript script) {
    TableCopy copy = changes.copy();
    stopIf(
        script,
        "SELECT 1 FROM %s WHERE table_key = %s AND epoch > %d AND copy_state IN ('Verified', 'Published')"
            .formatted(copies, Literals.string(copy.tableKey()), copy.epoch()),
        Reason.TargetChanged,
        "a later copy was published over the one that the sync follows, or is about to be. If another migration made it, let only one write the table, and give it a new reload value.");
    stopIf(
        script,
        "SELECT 1 WHERE OBJECT_ID(N%s) <> %d"
            .formatted(
                Literals.string(live), Long.parseLong(requireNonNull(copy.proof()).tableId())),
        Reason.TargetChanged,
        "the target table was replaced while a batch was staged. Give the table a new reload value.");
  }

  private void stopIf(TransactionScript script, String query, Reason reason, String message) {
    script.stopIf(query, () -> new TableFailure(changes, new Failure(reason, message)));
  }

  private String isWritten() {
    return action + " <> '" + TableChanges.DELETE + "'";
  }

  /**
   * The plain comparison lets the server join by hash.
   *
   * @param placeOfPart where the stage has each of the key's columns
   */
  private String sameKey(String liveAlias, Function<Integer, Integer> placeOfPart) {
    List<String> conditions = new ArrayList<>();
    for (int part = 0; part < changes.key().size(); part++) {
      Column column = stage.copied().get(changes.key().get(part));
      String there = liveAlias + "." + dialect.quote(column.name());
      String here = at(placeOfPart.apply(part));
      conditions.add(there + " = " + here);
      exactly(column, there)
          .ifPresent(exact -> conditions.add(exact + " = " + exactly(column, here).orElseThrow()));
    }
    return String.join(" AND ", conditions);
  }

  private Optional<String> exactly(Column column, String reference) {
    return engine.writer().exactly(column, reference);
  }

  private static String at(int place) {
    return STAGE + "." + ChangeStagingTable.name(place);
  }
}
