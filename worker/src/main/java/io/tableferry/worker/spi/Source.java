package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ReplicationSlots;
import java.util.List;
import java.util.Optional;

/**
 * A database, or a store of files, that is read. Like a {@link Target}, it serves one thread and
 * connects when first used.
 */
public interface Source extends AutoCloseable {
  SourceCatalog catalog();

  SourceStatistics statistics();

  /** Host, port and database, as configured. Part of a copy's identity. */
  String address();

  long count(RowSelection rows);

  /** Committed rows only, each once. Close the reader before the next call. */
  RowReader read(RowSelection rows, List<Column> columns);

  Snapshots snapshots();

  /**
   * Its change capture for one migration, on connections of its own; empty if it has none.
   *
   * @param name hex digits that tell this migration's slot and the like from any other's
   */
  default Optional<ChangeCapture> capture(String name) {
    return Optional.empty();
  }

  /** Present if CDC creates replication slots in this database. */
  default Optional<ReplicationSlots> replicationSlots() {
    return Optional.empty();
  }

  /** Empty if it cannot be copied incrementally. */
  default Optional<Watermarks> watermarks() {
    return Optional.empty();
  }

  /** Present if this is a source of files. */
  default Optional<FileTables> fileTables() {
    return Optional.empty();
  }

  /** It connects again if it is used after this. */
  @Override
  void close();
}
