package io.tableferry.worker.engine.postgres;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.support.jdbc.Session;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Adds tables to the publication, creates the slot, and finds the offset at which CDC starts. */
record PostgresCdcSetup(
    Session session,
    PostgresSlot slot,
    PostgresPublication publication,
    PostgresCdcPrerequisites prerequisites,
    OpenTransactions transactions) {
  /** See {@link ChangeCapture#prepare}. */
  Map<TableName, StartOffset> prepare(List<CapturedTable> tables, Set<TableName> spared) {
    List<TableName> names = tables.stream().map(CapturedTable::table).toList();
    for (List<CapturedTable> batch :
        Lists.partition(tables, PostgresPublication.TABLES_PER_TRANSACTION)) {
      publish(batch);
    }
    Optional<PostgresPublication.State> state = publication.state();
    if (state.isPresent() && state.get().owned()) {
      publication.keepOnly(
          CatalogTable.relations(
                  publication.read(Stream.concat(names.stream(), spared.stream()).toList()))
              .stream()
              .map(CatalogTable.Heap::name)
              .collect(Collectors.toSet()));
    }
    if (tables.isEmpty()) {
      return Map.of();
    }
    // The publication must exist first, because pgoutput fails on WAL from before it.
    ensureSlot();
    // What a transaction wrote before its table was published is never sent, so such transactions
    // must end before the marker. Any partition that they create must be in the fingerprint.
    transactions.awaitWritersOf(CatalogTable.relations(publication.read(names)));
    Map<TableName, CatalogTable> catalog = publication.read(names);
    transactions.awaitWritersOf(CatalogTable.relations(catalog));
    LogPosition marker = slot.writeMarker();
    // A commit can be in the WAL before the marker, and not yet be visible to the first load.
    transactions.awaitWritersOf(CatalogTable.relations(publication.read(names)));

    Map<TableName, StartOffset> offsets = new LinkedHashMap<>();
    for (CapturedTable table : tables) {
      CatalogTable now = catalog.get(table.table());
      if (now == null || state.isEmpty() || !state.get().complete() || !now.published()) {
        throw new MigrationException(
                Reason.ServerBusy,
                "the table or its publication was altered while CDC was being set up.")
            .about(table.table());
      }
      Set<String> columns = table.columns().stream().map(Column::name).collect(Collectors.toSet());
      offsets.put(
          table.table(),
          new StartOffset(
              marker,
              LedgerJson.write(CatalogFingerprint.of(state.get(), now, columns::contains))));
    }
    return offsets;
  }

  /** Drops only an invalidated slot. One that is still being created belongs to another run. */
  private void ensureSlot() {
    if (slot.state().filter(PostgresSlot.State::lost).isPresent()) {
      slot.drop();
    }
    if (slot.state().filter(state -> state.confirmed() > 0).isPresent()) {
      return;
    }
    transactions.awaitAllWriters(); // the server would wait too, but not say for whom
    try {
      slot.create();
    } catch (MigrationException e) {
      if (slot.state().isEmpty()) {
        throw e;
      }
      throw new MigrationException(
          Reason.ServerBusy,
          "another run of this migration is creating replication slot %s.".formatted(slot.name()));
    }
  }

  private void publish(List<CapturedTable> tables) {
    List<TableName> names = tables.stream().map(CapturedTable::table).toList();
    List<TableName> unpublished =
        List.copyOf(
            Maps.filterValues(publication.read(names), table -> !table.published()).keySet());
    publication.withLocksOn(unpublished, () -> addToPublication(tables, names));
  }

  private void addToPublication(List<CapturedTable> tables, List<TableName> names) {
    Optional<PostgresPublication.State> state = publication.state();
    if (state.isEmpty()) {
      session.execute(publication.createSql());
    } else if (!state.get().complete()) {
      session.execute(publication.completeSql());
    }
    boolean ours = state.map(PostgresPublication.State::owned).orElse(true);
    List<CatalogTable.Heap> heaps = new ArrayList<>();
    for (CatalogTable table : publication.read(names).values()) {
      heaps.addAll(ours && table.root().owned() ? table.publishable() : table.heaps());
    }
    publication.addSql(heaps).forEach(session::execute);
    // Checked again under this transaction's locks, because publishing a table that has no replica
    // identity would make its updates fail.
    Map<TableName, CatalogTable> catalog = publication.read(names);
    for (CapturedTable table : tables) {
      List<String> problems = prerequisites.of(table, catalog.get(table.table()));
      if (!problems.isEmpty()) {
        throw new MigrationException(Reason.NotCaptured, problems.get(0)).about(table.table());
      }
    }
  }
}
