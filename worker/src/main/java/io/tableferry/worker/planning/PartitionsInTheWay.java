package io.tableferry.worker.planning;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.OwnPartitions;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds the target's partitions that have the name of a table of the migration. That happens when
 * the source detaches a partition, and a wildcard then matches it. If both were written, the table
 * would show the partition's rows, or delete them. So the plan step renames the partition, and the
 * name goes to a new table. If Tableferry did not make the partition, the table is refused.
 */
final class PartitionsInTheWay {
  final List<TableName> found = new ArrayList<>();
  List<TableSearch.Wanted> wanted = List.of();

  private final Target target;
  private final PlanFindings findings;

  PartitionsInTheWay(StepContext context, PlanFindings findings) {
    this.target = context.target();
    this.findings = findings;
  }

  /** Describes a target table. Empty also if it is a partition that will be renamed. */
  Optional<LiveTable> describe(TableName table) {
    Optional<LiveTable> live = target.catalog().describe(table);
    TableName whole = live.map(it -> it.rules().partitionOf()).orElse(null);
    if (whole == null
        || wanted.stream().noneMatch(other -> other.target().equals(whole))
        || !target.ledger().exists()) {
      return live;
    }
    TableCopy creator = TableTrees.creatorOf(target, whole).orElse(null);
    if (creator == null) {
      return live;
    }
    TableTrees trees = target.creator().trees().orElseThrow();
    if (trees.tree(whole).stream()
        .noneMatch(tree -> OwnPartitions.of(target, creator).in(tree).contains(table))) {
      throw new MigrationException(
          Reason.TargetIncompatible,
          "its target table %s is a partition of %s, which the migration writes too. Exclude one of the two, choose another targetName, or detach the partition."
              .formatted(table, whole));
    }
    findings.note(
        table, "a partition of %s has this name, and is renamed by the run.".formatted(whole));
    found.add(table);
    return Optional.empty();
  }
}
