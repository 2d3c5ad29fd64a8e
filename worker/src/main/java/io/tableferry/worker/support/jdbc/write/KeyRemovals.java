package io.tableferry.worker.support.jdbc.write;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.ForeignKey;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.CreatedTable;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.spi.Publisher.Verified;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import io.tableferry.worker.support.jdbc.Dialect;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Drops target keys that would fail every later run, because the target keeps rows that the source
 * has deleted. It drops only keys that Tableferry created, and only after they have made a publish
 * fail. The drop commits with the next attempt to publish, or not at all.
 */
final class KeyRemovals {
  private final DirectTarget target;

  private final Dialect dialect;
  private final LiveWriter writer;
  private final List<Verified> tables;
  private final Map<Entry, List<String>> statements = new LinkedHashMap<>();
  private final Set<TableName> altered = new LinkedHashSet<>();

  KeyRemovals(DirectTarget target, LiveWriter writer, List<Verified> tables) {
    this.target = target;

    this.dialect = target.dialect;
    this.writer = writer;
    this.tables = tables;
  }

  Set<TableName> alteredTables() {
    return altered;
  }

  /** Drops the keys. Call it in the publish's transaction. */
  void execute() {
    statements.forEach(
        (entry, ddl) -> {
          ddl.forEach(target.session::execute);
          target.ledger().runOnceLog().record(entry);
        });
  }

  /** Schedules the drop. False if Tableferry did not create the key, or it is scheduled already. */
  boolean addForeignKey(LiveTable.ForeignKey key) {
    Optional<Map.Entry<Entry, List<String>>> removal = removalOf(key);
    if (removal.isEmpty()) {
      return false;
    }
    altered.addAll(List.of(key.child(), key.parent()));
    return statements.putIfAbsent(removal.get().getKey(), removal.get().getValue()) == null;
  }

  private Optional<Map.Entry<Entry, List<String>>> removalOf(LiveTable.ForeignKey key) {
    for (Verified table : tables) {
      if (target.canonical(table.copy().plan().target()).equals(key.child())) {
        Optional<CreatedTable> created = CreatedTable.of(target, table.copy());
        for (ForeignKey own : created.map(CreatedTable::foreignKeys).orElse(List.of())) {
          if (key.pause().what().equals("foreign key " + own.name())) {
            List<String> drop = List.of(dropConstraint(key.child(), own.name()));
            return Optional.of(Map.entry(created.orElseThrow().removalOf(own.name()), drop));
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Schedules plain indexes in place of violated unique keys. False if there is no such key. */
  boolean addUniqueKeys(Verified table, LiveTableWrite write) {
    CreatedTable created = CreatedTable.of(target, table.copy()).orElse(null);
    boolean nothingElseStopsRepeatedRows =
        write.merging().keys().isEmpty()
            && write.live().rules().primaryKey().isEmpty()
            && table.copy().plan().reading().increment() == null;
    if (created == null || nothingElseStopsRepeatedRows) {
      return false;
    }
    int before = statements.size();
    for (Index key : created.uniqueKeys()) {
      List<LiveTable.ForeignKey> references =
          write.live().rules().foreignKeys().stream()
              .filter(reference -> reference.parent().equals(write.table()))
              .filter(
                  reference ->
                      Set.copyOf(reference.parentColumns()).equals(Set.copyOf(key.columns())))
              .toList();
      if (references.stream().allMatch(reference -> removalOf(reference).isPresent())
          && keptRowsCollide(key, write, table.proof().workTable())) {
        references.forEach(this::addForeignKey);
        altered.add(write.table());
        statements.putIfAbsent(
            created.removalOf(key.name()), withoutUniqueness(key, created.creation(), write));
      }
    }
    for (SpecialIndex index : created.uniqueSpecialIndexes()) {
      if (keptRowsCollide(index, write, table.proof().workTable())) {
        TablePlan plan = created.creator().plan();
        TablePart plain = index.withoutUniqueness().asPart();
        List<String> ddl = new ArrayList<>(List.of(writer.dropIndex(write.table(), index.name())));
        ddl.addAll(target.parts(plan).ddl(plain).afterLoad(write.table(), plain, plan));
        altered.add(write.table());
        statements.putIfAbsent(created.removalOf(index.name()), ddl);
      }
    }
    return statements.size() > before;
  }

  /** Like the method for a key. Each side computes the index's keys, for the rows in its filter. */
  private boolean keptRowsCollide(SpecialIndex index, LiveTableWrite write, TableName work) {
    if (!write.columns().stream().map(Column::name).toList().containsAll(index.columns())) {
      // The work table lacks computed columns, so only the server's error can tell.
      Pattern named =
          Pattern.compile("[\"'«»„“]\\h?" + Pattern.quote(index.name()) + "\\h?[\"'«»“”]");
      return target.session.latestError().stream()
          .anyMatch(error -> named.matcher(String.valueOf(error.getMessage())).find());
    }
    List<String> keys = new ArrayList<>();
    List<String> sameValue = new ArrayList<>();
    for (SpecialIndex.Key key : index.keys()) {
      String alias = "k" + keys.size();
      keys.add(
          (key.expression() ? "(" + key.text() + ")" : comparable(write, "", key.text()))
              + (key.collation() == null ? "" : " COLLATE " + key.collation())
              + " AS "
              + alias);
      sameValue.add(sameValue("l." + alias, alias, key.nullable() && !index.nullsDistinct()));
    }
    String rows = "(SELECT " + String.join(", ", keys) + " FROM ";
    String filter = " WHERE " + (index.filter() == null ? "1 = 1" : "(" + index.filter() + ")");
    String query =
        "SELECT %s FROM %s JOIN %s ON %s"
            .formatted(
                dialect.countAll(),
                rows + dialect.quote(work) + filter + ") w",
                rows
                    + write.live().ownRows(dialect.quote(write.table()))
                    + " l"
                    + filter
                    + andStays(write, work)
                    + ") l",
                String.join(" AND ", sameValue));
    return target.session.number(query) > 0;
  }

  private static String sameValue(String live, String column, boolean nullsEqual) {
    return (nullsEqual ? "(%1$s = w.%2$s OR (%1$s IS NULL AND w.%2$s IS NULL))" : "%1$s = w.%2$s")
        .formatted(live, column);
  }

  /** See {@link LiveWriter#comparable}. The prefix names the table. */
  private String comparable(LiveTableWrite write, String prefix, String name) {
    Column column =
        write.columns().stream().filter(each -> each.name().equals(name)).findAny().orElseThrow();
    return writer.comparable(column, prefix + dialect.quote(name));
  }

  /** Adds to a condition that the live row {@code l} is not updated. */
  private String andStays(LiveTableWrite write, TableName work) {
    List<String> keys = write.merging().keys();
    return keys.isEmpty()
        ? ""
        : " AND NOT EXISTS (SELECT 1 FROM %s u WHERE %s)"
            .formatted(
                dialect.quote(work),
                keys.stream()
                    .map(key -> "u." + dialect.quote(key) + " = " + comparable(write, "l.", key))
                    .collect(joining(" AND ")));
  }

  /** Whether a new or updated row has the same key value as a row that stays in the table. */
  private boolean keptRowsCollide(Index key, LiveTableWrite write, TableName work) {
    List<String> sameValue = new ArrayList<>();
    for (Column column : write.columns()) {
      if (key.columns().contains(column.name())) {
        sameValue.add(
            sameValue(
                comparable(write, "l.", column.name()),
                dialect.quote(column.name()),
                column.nullable() && !key.nullsDistinct()));
      }
    }
    if (sameValue.size() < key.columns().size()) {
      return false;
    }
    String query =
        "SELECT %s FROM %s w JOIN %s l ON "
                .formatted(
                    dialect.countAll(),
                    dialect.quote(work),
                    write.live().ownRows(dialect.quote(write.table())))
            + String.join(" AND ", sameValue)
            + " WHERE 1 = 1"
            + andStays(write, work);
    return target.session.number(query) > 0;
  }

  private List<String> withoutUniqueness(Index key, CreateSpec creation, LiveTableWrite write) {
    Index plain =
        new Index(
            key.name(), Index.Kind.Plain, key.parts(), key.included(), false, key.clustered());
    return List.of(
        key.constraint()
            ? dropConstraint(write.table(), key.name())
            : writer.dropIndex(write.table(), key.name()),
        target.keyDdl().createIndex(write.table(), plain, creation, write.columns()));
  }

  /** Uses IF EXISTS, because a user may have dropped the constraint already. */
  private String dropConstraint(TableName table, String name) {
    return "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s"
        .formatted(dialect.quote(table), dialect.quote(name));
  }
}
