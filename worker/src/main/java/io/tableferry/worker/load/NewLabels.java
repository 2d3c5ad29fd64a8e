package io.tableferry.worker.load;

import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Lockstep;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.TargetUserTypes;
import io.tableferry.worker.spi.UserTypes;
import java.util.List;

/**
 * Gives the enums that Tableferry created the labels that the source has added since. It is safe to
 * repeat, and sends no statement for a table without enums.
 */
public final class NewLabels {
  private NewLabels() {}

  /** Returns whether the target table may have enums, even if none needed a label. */
  public static boolean add(StepContext context, TablePlan plan) {
    TargetUserTypes target = context.target().creator().userTypes().orElse(null);
    SourceDefinitions source = context.source().catalog().definitions().orElse(null);
    if (target == null || source == null || plan.reading().relation().query() != null) {
      return false;
    }
    List<ColumnMapping.Pair> columns =
        plan.mapping().columns().stream()
            .filter(pair -> target.mayHoldLabels(pair.target()))
            .filter(
                pair -> !plan.reading().relation().expressions().containsKey(pair.source().name()))
            .toList();
    UserTypes types = columns.isEmpty() ? UserTypes.NONE : source.userTypes(plan.source());
    for (ColumnMapping.Pair pair : columns) {
      types
          .enumOf(pair.source().name())
          .flatMap(type -> target.addLabels(pair.target(), type.labels()))
          .ifPresent(
              name ->
                  Lockstep.afterCommit(
                      () ->
                          context
                              .listener()
                              .note("Added the source's new labels to enum " + name + ".")));
    }
    return !columns.isEmpty();
  }
}
