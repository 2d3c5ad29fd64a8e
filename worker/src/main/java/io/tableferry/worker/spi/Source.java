package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ReplicationSlots;
import java.util.List;
import java.util.Optional;

/** A database or file store that is read. It serves one thread, and connects on first use. */
public interface Source extends AutoCloseable {
  SourceCatalog catalog();

  SourceStatistics statistics();

  /** Host, port and database, as configured. If it changes, earlier copies no longer match. */
  String address();

  long count(RowSelection rows);

  /** Reads committed rows, each exactly once. Close the reader before using the source again. */
  RowReader read(RowSelection rows, List<Column> columns);

  Snapshots snapshots();

  /**
   * Change data capture (CDC) for one migration, on separate connections. Empty if unsupported.
   *
   * @param name hex digits that make the names of this migration's slot and other objects unique
   */
  default Optional<ChangeCapture> capture(String name) {
    return Optional.empty();
  }

  /** Present if CDC creates replication slots in this database. */
  default Optional<ReplicationSlots> replicationSlots() {
    return Optional.empty();
  }

  /** Present if the source supports incremental loads. */
  default Optional<Watermarks> watermarks() {
    return Optional.empty();
  }

  /** Present if this is a source of files. */
  default Optional<FileTables> fileTables() {
    return Optional.empty();
  }

  /** Closes the connection. The source connects again if it is used afterwards. */
  @Override
  void close();
}
