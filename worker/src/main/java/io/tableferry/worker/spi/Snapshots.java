package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** How a source gives a consistent view of its rows. Each kind of snapshot is optional. */
public interface Snapshots {
  /** The source's time. Later reads see all commits up to it. Do not call this in a snapshot. */
  SourceTime now();

  default Optional<Transactions> transactions() {
    return Optional.empty();
  }

  default Optional<Sharing> sharing() {
    return Optional.empty();
  }

  default Optional<Stored> stored() {
    return Optional.empty();
  }

  /** Whether one snapshot transaction can read these rows. See {@link Transactions}. */
  default boolean isolates(RowSelection rows) {
    return transactions().filter(means -> means.canIsolate(rows)).isPresent();
  }

  /** Whether several sessions can read these rows from one snapshot. See {@link Sharing}. */
  default boolean shares(RowSelection rows) {
    return sharing().filter(means -> means.canShare(rows)).isPresent();
  }

  /** Snapshots that last for one transaction of one session. */
  interface Transactions {
    /** Whether a snapshot transaction gives a consistent view of these rows. */
    boolean canIsolate(RowSelection rows);

    /** Starts a snapshot transaction for these rows. */
    Open begin(List<RowSelection> rows);
  }

  /** Snapshots that several sessions can read, so that parallel workers see the same rows. */
  interface Sharing {
    /** Whether a shared snapshot can cover these rows. This check creates nothing. */
    boolean canShare(RowSelection rows);

    /**
     * Creates a shared snapshot. A permanent failure means that the source refuses to make one.
     *
     * @param prefix starts the snapshot's name. An existing snapshot with this prefix is reused.
     */
    Held hold(String prefix, List<RowSelection> rows);

    /** Reads from a shared snapshot. Empty if it is gone, or no longer valid for these rows. */
    Optional<Open> join(SharedSnapshot snapshot, RowSelection rows);

    /** The same for several tables. The default suits a snapshot of the whole database. */
    default Optional<Open> joinAll(SharedSnapshot snapshot, List<RowSelection> rows) {
      return join(snapshot, rows.get(0));
    }
  }

  /** Shared snapshots that exist until they are dropped, like SQL Server's database snapshots. */
  interface Stored {
    /** The names of the snapshots that start with the prefix. */
    List<String> named(String prefix);

    /** Drops the snapshots whose names start with the prefix, whoever created them. */
    void drop(String prefix);
  }

  /** A counter that changes when the source table is written. It may miss some writes. */
  default OptionalLong writes(RowSelection rows) {
    return OptionalLong.empty();
  }

  /** How long ago the source table was last written. Empty if that is not known. */
  default Optional<Duration> sinceLastWrite(RowSelection rows) {
    return Optional.empty();
  }

  /**
   * Advice on how a user can copy a table that is being written, from a source with no snapshot.
   */
  default List<String> waysToSnapshots() {
    return List.of();
  }

  /** If reads block writers in this database, advice on how a user can avoid that. */
  default Optional<String> wayToUnblockWriters() {
    return Optional.empty();
  }

  /** Whether reads outside a snapshot block writers in this database. */
  default boolean plainReadsBlockWriters() {
    return wayToUnblockWriters().isPresent();
  }

  /** A snapshot in use. Until it is closed, all reads and counts of the source see it. */
  interface Open extends AutoCloseable {
    String id();

    SourceTime takenAt();

    /** Whether other sessions read the same snapshot. */
    boolean shared();

    /** Whether every read so far used this snapshot. False after the session has reconnected. */
    boolean stands();

    @Override
    void close();
  }

  /** A snapshot that others can join. Closing it does not drop a {@link Stored} snapshot. */
  interface Held extends AutoCloseable {
    SharedSnapshot snapshot();

    /** False if the snapshot is lost, blocks other sessions, or is about to fill a disk. */
    boolean worthKeeping();

    @Override
    void close();
  }
}
