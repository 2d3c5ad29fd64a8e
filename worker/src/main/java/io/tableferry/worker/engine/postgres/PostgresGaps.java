package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.SilentChanges;
import io.tableferry.worker.support.jdbc.Session;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds changes that the stream cannot deliver: the WAL is gone, or DDL has bypassed it. */
record PostgresGaps(Session session, PostgresSlot slot, PostgresPublication publication)
    implements SilentChanges {
  /** See {@link ChangeCapture#gaps}. */
  Map<TableName, String> find(Map<TableName, StartOffset> offsets) {
    Function<LogPosition, Optional<String>> inLog = slot.gaps();
    Optional<PostgresPublication.State> state = publication.state();
    Map<TableName, CatalogTable> catalog = publication.read(offsets.keySet());
    Map<TableName, String> gaps = new LinkedHashMap<>();
    // Prefer a gap in the table's catalog to a gap in the WAL. The first stalls the table, and the
    // slot then moves past the table's offset, so the second is only a consequence.
    offsets.forEach(
        (table, offset) -> {
          Optional<String> own =
              inCatalog(fingerprint(offset, catalog.get(table)), state, catalog.get(table));
          Optional<String> shared = inLog.apply(offset.position());
          (state.isPresent() ? own.or(() -> shared) : shared.or(() -> own))
              .ifPresent(cause -> gaps.put(table, cause));
        });
    return gaps;
  }

  /** Only types of variable length can be TOASTed, and pgoutput omits only TOASTed values. */
  @Override
  public boolean omitsUnchangedValues(CapturedTable table) {
    return table.columns().stream()
        .map(column -> column.type().family())
        .anyMatch(Set.of(Family.TEXT, Family.BYTES, Family.DECIMAL)::contains);
  }

  /** Compares the streamed enum labels with the catalog, which alone cannot show every rename. */
  @Override
  public String confirm(
      TableName table,
      StartOffset offset,
      Set<Change.Label> labels,
      Collection<Change.Partition> written) {
    if (labels.isEmpty()
        && written.isEmpty()
        && LedgerJson.read(offset.capture(), CatalogFingerprint.class).partitions() == null) {
      return offset.capture();
    }
    Optional<PostgresPublication.State> state = publication.state();
    CatalogTable catalog = publication.read(List.of(table)).get(table);
    CatalogFingerprint refreshed = fingerprint(offset, catalog);
    Optional<String> gap =
        inCatalog(refreshed, state, catalog)
            .or(() -> renamedLabel(labels, requireNonNull(catalog)))
            .or(() -> removedPartition(written, refreshed.partitions(), requireNonNull(catalog)));
    if (gap.isPresent()) {
      throw new MigrationException(Reason.ChangesLost, gap.get());
    }
    return LedgerJson.write(
        labels.isEmpty()
            ? refreshed
            : refreshed.withLabelsOf(state.orElseThrow(), requireNonNull(catalog)));
  }

  private CatalogFingerprint fingerprint(StartOffset offset, @Nullable CatalogTable table) {
    CatalogFingerprint stored = LedgerJson.read(offset.capture(), CatalogFingerprint.class);
    return table == null ? stored : stored.withPartitionsOf(table, this::emptySince);
  }

  /**
   * The end of the WAL, if the partition is empty now. Always absent before PostgreSQL 15, whose
   * WAL sender may go on ignoring a table after it is attached.
   */
  private OptionalLong emptySince(CatalogTable.Heap heap) {
    long end = session.number("SELECT pg_current_wal_insert_lsn() - '0/0'");
    boolean empty =
        session.exists(
            "SELECT 1 WHERE pg_relation_size(?::int8::oid) = 0 AND current_setting('server_version_num')::int >= 150000",
            heap.oid());
    return empty ? OptionalLong.of(end) : OptionalLong.empty();
  }

  private static Optional<String> removedPartition(
      Collection<Change.Partition> written,
      @Nullable PublishedPartitions partitions,
      CatalogTable table) {
    Set<Long> heaps =
        table.heaps().stream().map(CatalogTable.Heap::oid).collect(Collectors.toSet());
    return written.stream()
        .filter(
            partition ->
                !heaps.contains(partition.id())
                    || (partitions != null
                        && partitions.predates(
                            partition.id(), LogPositions.lsn(partition.commit()))))
        .findAny()
        .map(partition -> "a new partition was written, and then removed or emptied.");
  }

  private static Optional<String> renamedLabel(Set<Change.Label> labels, CatalogTable table) {
    for (CatalogTable.Attribute column : table.attributes()) {
      Set<String> current = column.labelTexts();
      if (labels.stream()
          .anyMatch(
              label -> label.column().equals(column.name()) && !current.contains(label.text()))) {
        return Optional.of(
            "a label of column %s was renamed after it was written to rows."
                .formatted(column.name()));
      }
    }
    return Optional.empty();
  }

  private Optional<String> inCatalog(
      CatalogFingerprint fingerprint,
      Optional<PostgresPublication.State> state,
      @Nullable CatalogTable table) {
    if (state.isEmpty()) {
      return Optional.of("publication %s is gone.".formatted(publication.name()));
    } else if (table == null) {
      return Optional.of("the table was dropped or renamed.");
    }
    return fingerprint.gap(state.get(), table);
  }
}
