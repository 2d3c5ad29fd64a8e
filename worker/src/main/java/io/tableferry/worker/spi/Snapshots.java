package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** A source's clock, and its means of showing one state of its rows. */
public interface Snapshots {
  /** A read that begins after this call shows all commits up to then. Not within a snapshot. */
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

  /** Whether the source has {@link Transactions}, and one of them can read these rows. */
  default boolean isolates(RowSelection rows) {
    return transactions().filter(means -> means.canIsolate(rows)).isPresent();
  }

  /** Whether the source has {@link Sharing}, and it covers these rows. */
  default boolean shares(RowSelection rows) {
    return sharing().filter(means -> means.canShare(rows)).isPresent();
  }

  /** Snapshots that last for one transaction of one session. */
  interface Transactions {
    /** Whether one transaction can read and count these rows in one state. */
    boolean canIsolate(RowSelection rows);

    /** Starts such a transaction. */
    Open begin(List<RowSelection> rows);
  }

  /** Snapshots that several sessions read. */
  interface Sharing {
    /** Whether several sessions can read these rows in one state. Asking creates nothing. */
    boolean canShare(RowSelection rows);

    /**
     * Takes such a snapshot. A permanent failure means that the source refuses one.
     *
     * @param prefix starts the name of whatever this creates. What exists under it is used instead
     */
    Held hold(String prefix, List<RowSelection> rows);

    /** Empty if the snapshot is gone, or no longer shows these rows as they were. */
    Optional<Open> join(SharedSnapshot snapshot, RowSelection rows);
  }

  /** Shared snapshots that are objects in the server, and stay until they are dropped. */
  interface Stored {
    /** The names that start with the prefix. */
    List<String> named(String prefix);

    /** Drops the snapshots whose names start with the prefix, whoever created them. */
    void drop(String prefix);
  }

  /** A number that moves while the table is written. It is a hint, and proves nothing. */
  default OptionalLong writes(RowSelection rows) {
    return OptionalLong.empty();
  }

  /** If the source has no snapshot transactions, what a user can do to get a snapshot. */
  default List<String> waysToSnapshots() {
    return List.of();
  }

  /** If reads take locks that writers wait for, the statement that ends that. */
  default Optional<String> statementToUnblockWriters() {
    return Optional.empty();
  }

  /** Until it is closed, the source's reads and counts see one state. */
  interface Open extends AutoCloseable {
    String id();

    SourceTime takenAt();

    /** Whether other sessions read the same snapshot. */
    boolean shared();

    /** Whether all that the source did since the start was done in this snapshot. */
    boolean stands();

    @Override
    void close();
  }

  /** A snapshot that others can join. What it created stays until {@link Stored#drop}. */
  interface Held extends AutoCloseable {
    SharedSnapshot snapshot();

    /** False once it is lost, or keeps others waiting. */
    boolean worthKeeping();

    @Override
    void close();
  }
}
