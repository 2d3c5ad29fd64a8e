package io.tableferry.worker.spi;

import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SharedSnapshot;
import io.tableferry.worker.model.SourceTime;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A source's means of showing one state of its rows. The defaults are those of one that has none.
 */
public interface Snapshots {
  /** A read that begins after this call shows all commits up to then. Not within a snapshot. */
  default SourceTime now() {
    return SourceTime.of(Instant.now());
  }

  /** Whether one transaction can read and count these rows in one state. */
  default boolean isolates(RowSelection rows) {
    return false;
  }

  /** Starts such a transaction, on rows that it {@link #isolates}. */
  default Open begin(List<RowSelection> rows) {
    throw new IllegalStateException("the source has no snapshot transactions");
  }

  /** Whether several sessions can read these rows in one state. Asking creates nothing. */
  default boolean shares(RowSelection rows) {
    return false;
  }

  /**
   * Takes a snapshot of rows that it {@link #shares}. A lasting failure means that the source
   * refuses one.
   *
   * @param prefix starts the name of whatever this creates. What exists under it is used instead
   */
  default Held hold(String prefix, List<RowSelection> rows) {
    throw new IllegalStateException("the source shares no snapshots");
  }

  /** Empty if the snapshot is gone, or no longer shows these rows as they were. */
  default Optional<Open> join(SharedSnapshot snapshot, RowSelection rows) {
    return Optional.empty();
  }

  /** What {@link #drop} would remove. */
  default List<String> named(String prefix) {
    return List.of();
  }

  /** Removes what {@link #hold} has created under names that start so, whoever called it. */
  default void drop(String prefix) {}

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

  /** A snapshot that others can join. What it created stays until {@link #drop}. */
  interface Held extends AutoCloseable {
    SharedSnapshot snapshot();

    /** False once it is lost, or keeps others waiting. */
    boolean worthKeeping();

    @Override
    void close();
  }
}
