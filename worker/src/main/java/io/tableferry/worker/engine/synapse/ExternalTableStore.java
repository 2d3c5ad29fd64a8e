package io.tableferry.worker.engine.synapse;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.support.warehouse.WarehouseFileStore;
import java.util.List;
import java.util.stream.Stream;

/** Staged files that PolyBase or CTAS reads. Clean-up also drops the external objects. */
final class ExternalTableStore extends WarehouseFileStore {
  private final ExternalObjects objects;

  ExternalTableStore(SynapseTarget target, TableCopy copy) {
    super(target, copy);
    objects =
        new ExternalObjects(
            target.session(), target.ledgerSchema(), target.workTables(copy).prefix());
  }

  @Override
  public List<String> leftovers() {
    return Stream.concat(objects.describe().stream(), super.leftovers().stream()).toList();
  }

  @Override
  public void discard() {
    if (!objects.describe().isEmpty()) {
      target.fenceFinished(copy);
      objects.dropAll();
    }
    super.discard();
  }
}
