package io.tableferry.worker.spi;

import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ReplicationSlot;
import java.util.List;
import java.util.Optional;

/**
 * A database, or a store of files, that is read. Like a {@link Target}, it serves one thread and
 * connects when first used.
 */
public interface Source extends AutoCloseable {

  /** Host, port and database, as configured. Part of a copy's identity. */
  String address();

  /** How its rows come from a target's own tables, if any may. */
  default Lineage lineage(TargetInventory target) {
    return Lineage.UNRELATED;
  }

  List<String> schemas();

  /** A schema's tables and views. */
  List<Entry> entries(String schema);

  /**
   * A name in a schema.
   *
   * @param matchesWildcards false for a view
   * @param partOf the tables of this schema that have its rows as one of their partitions
   */
  record Entry(String name, boolean matchesWildcards, List<String> partOf) {}

  SourceTable describe(SourceRelation relation);

  SourceDefinitions definitions();

  /** Reads no row, but fails if the columns may not be read, or the selection is not valid SQL. */
  void check(RowSelection rows, List<Column> columns);

  /**
   * False if the selection's range names storage that has since been rewritten or partitioned anew.
   */
  default boolean hasStorageOf(RowSelection rows) {
    return true;
  }

  /** From statistics or a sample; by a count where there is neither. */
  SizeEstimate estimate(RowSelection rows, List<Column> columns);

  /** The shape is without computed columns. */
  StorageLayout layout(SourceRelation relation, SourceTable shape);

  /** Whether a column can be part of a key to {@link #sample}. */
  boolean canOrder(Column column);

  /** Enough of the rows' keys to cut so many partitions. Only those are sorted. */
  KeySample sample(RowSelection rows, List<Column> key, SizeEstimate size, int partitions);

  long count(RowSelection rows);

  /**
   * The least and greatest value of a column; empty if there are none, or they cannot be written as
   * literals.
   */
  Optional<Partitions.Bounds> span(RowSelection rows, Column column);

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

  /** The replication slots that any migration has in this database. */
  default List<ReplicationSlot> slots() {
    return List.of();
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
