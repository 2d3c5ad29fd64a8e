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
    // Create the slot after the publication: pgoutput fails on WAL older than the publication.
    ensureSlot();
    // What a transaction wrote before its table joined the publication is never sent. So wait for
    // the writers to end, and only then read the catalog, since they may have created partitions.
    transactions.awaitWritersOf(CatalogTable.relations(publication.read(names)));
    Map<TableName, CatalogTable> catalog = publication.read(names);
    transactions.awaitWritersOf(CatalogTable.relations(catalog));
    LogPosition marker = slot.writeMarker();
    // Wait again: a commit before the marker in the WAL may not yet be visible to the first copy.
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

  /** Creates the slot, or replaces an invalidated one. Leaves one that another run is creating. */
  private void ensureSlot() {
    if (slot.state().filter(PostgresSlot.State::lost).isPresent()) {
      slot.drop();
    }
    if (slot.state().filter(state -> state.confirmed() > 0).isPresent()) {
      return;
    }
    transactions.awaitAllWriters(); // as slot creation would, but our error names the blocker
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
    // Checked again under this transaction's locks: in a publication, a table without a replica
    // identity cannot be updated.
    Map<TableName, CatalogTable> catalog = publication.read(names);
    for (CapturedTable table : tables) {
      List<String> problems = prerequisites.of(table, catalog.get(table.table()));
      if (!problems.isEmpty()) {
        throw new MigrationException(Reason.NotCaptured, problems.get(0)).about(table.table());
      }
    }
  }
}
