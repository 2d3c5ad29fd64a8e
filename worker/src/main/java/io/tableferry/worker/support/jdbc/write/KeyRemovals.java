package io.tableferry.worker.support.jdbc.write;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.CreatedTable;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.LiveTableWrite;
import io.tableferry.worker.spi.Publisher.Verified;
import io.tableferry.worker.spi.RunOnceLog.Entry;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The keys that a publish removes, because rows that the source has deleted would break them in
 * every later run. Only keys of a {@link CreatedTable} are removed, and only after they have failed
 * a publish. The removal commits with the next try, or not at all.
 */
final class KeyRemovals {
  private final DirectTarget target;
  private final Session session;
  private final Dialect dialect;
  private final LiveWriter writer;
  private final List<Verified> tables;
  private final Map<Entry, List<String>> statements = new LinkedHashMap<>();
  private final Set<TableName> altered = new LinkedHashSet<>();

  KeyRemovals(DirectTarget target, Session session, LiveWriter writer, List<Verified> tables) {
    this.target = target;
    this.session = session;
    this.dialect = session.dialect();
    this.writer = writer;
    this.tables = tables;
  }

  Set<TableName> alteredTables() {
    return altered;
  }

  /** In the publish's transaction. */
  void execute() {
    statements.forEach(
        (chore, ddl) -> {
          ddl.forEach(session::execute);
          target.ledger().runOnceLog().record(chore);
        });
  }

  /** Returns false if the key is not ours to remove, or is being removed already. */
  boolean addForeignKey(LiveTable.ForeignKey key) {
    Optional<Map.Entry<Entry, List<String>>> removal = removalOf(key);
    if (removal.isEmpty()) {
      return false;
    }
    altered.addAll(List.of(key.child(), key.parent()));
    return statements.putIfAbsent(removal.get().getKey(), removal.get().getValue()) == null;
  }

  private Optional<Map.Entry<Entry, List<String>>> removalOf(LiveTable.ForeignKey key) {
    return tables.stream()
        .filter(table -> target.canonical(table.copy().plan().target()).equals(key.child()))
        .flatMap(table -> CreatedTable.of(target, table.copy()).stream())
        .flatMap(
            created ->
                created.foreignKeys().stream()
                    .filter(own -> key.pause().what().equals("foreign key " + own.name()))
                    .map(
                        own ->
                            Map.entry(
                                created.givingUp(own.name()),
                                List.of(dropConstraint(key.child(), own.name())))))
        .findFirst();
  }

  /** Makes plain indexes of the unique keys that the rows would break. False if there is none. */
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
        statements.putIfAbsent(created.givingUp(key.name()), withoutUniqueness(key, write));
      }
    }
    return statements.size() > before;
  }

  /** Whether a new or updated row has the key's value of a row that the publish leaves alone. */
  private boolean keptRowsCollide(Index key, LiveTableWrite write, TableName work) {
    List<Column> columns =
        write.columns().stream().filter(column -> key.columns().contains(column.name())).toList();
    if (columns.size() < key.columns().size()) {
      return false;
    }
    String sameValue =
        columns.stream()
            .map(
                column ->
                    (column.nullable() && !key.nullsDistinct()
                            ? "(l.%1$s = w.%1$s OR (l.%1$s IS NULL AND w.%1$s IS NULL))"
                            : "l.%1$s = w.%1$s")
                        .formatted(dialect.quote(column.name())))
            .collect(joining(" AND "));
    String query =
        "SELECT %s FROM %s w JOIN %s l ON %s"
            .formatted(
                dialect.countAll(), dialect.quote(work), dialect.quote(write.table()), sameValue);
    if (!write.merging().keys().isEmpty()) {
      query +=
          " WHERE NOT EXISTS (SELECT 1 FROM %s u WHERE %s)"
              .formatted(
                  dialect.quote(work),
                  write.merging().keys().stream()
                      .map(name -> "u.%1$s = l.%1$s".formatted(dialect.quote(name)))
                      .collect(joining(" AND ")));
    }
    return session.number(query) > 0;
  }

  private List<String> withoutUniqueness(Index key, LiveTableWrite write) {
    Index plain =
        new Index(
            key.name(), Index.Kind.Plain, key.parts(), key.included(), false, key.clustered());
    return List.of(
        key.constraint()
            ? dropConstraint(write.table(), key.name())
            : writer.dropIndex(write.table(), key.name()),
        target.keyDdl().createIndex(write.table(), plain, write.columns()));
  }

  /** A user may have dropped it. */
  private String dropConstraint(TableName table, String name) {
    return "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s"
        .formatted(dialect.quote(table), dialect.quote(name));
  }
}
