package io.tableferry.worker.spi;

import io.tableferry.contract.Migration;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import java.util.Optional;

/**
 * A database or file store that is written. A copy is loaded into {@link #partitions}, verified,
 * and then made visible by the {@link #publisher}. The {@link #ledger} records each step. See
 * docs/internals/publish-protocols.md for what happens after a crash at each point.
 */
public interface Target extends AutoCloseable {
  TargetCatalog catalog();

  TargetTypes types();

  TargetPlanner planner();

  /** Where a copy's partitions are kept until its publish. */
  PartitionStore partitions(TableCopy copy);

  Publisher publisher();

  Ledger ledger();

  TableCreator creator();

  /** Empty if this target cannot alter the columns of its tables. */
  default Optional<TableAlterer> alterer() {
    return Optional.empty();
  }

  /** Tags this target's sessions, and ends those of earlier workers on the same work. */
  void fence(SessionTag tag);

  /** Applies a sync's changes on this target's connection. Empty if sync is unsupported. */
  default Optional<ChangeApplier> changeApplier(Migration migration) {
    return Optional.empty();
  }

  /** Empty if the target cannot run the spec's {@code transform}. */
  default Optional<TransformDescriber> transforms() {
    return Optional.empty();
  }

  @Override
  void close();
}
