package io.tableferry.worker.load;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.planning.PartitionDesign;
import io.tableferry.worker.runtime.LockRetries;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.OwnPartitions;
import io.tableferry.worker.spi.RunOnceLog;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps the partitions of a table that Tableferry created like those of its source. No row depends
 * on that: one that fits no partition gets a DEFAULT partition when it is written. So whatever
 * fails here is only noted. See docs/reference/partitioned-tables.md#when-the-source-changes.
 */
public final class PartitionFollower {
  private final StepContext context;
  private final Target target;

  /** By a copy's scope, the copy that created its table with partitions. */
  private final Map<String, Optional<TableCopy>> creators = new HashMap<>();

  /** By a copy's scope, the source's partitions when they were last followed. */
  private final Map<String, TablePartition> followed = new HashMap<>();

  public PartitionFollower(StepContext context) {
    this.context = context;
    this.target = context.target();
  }

  /** Adds the partitions that the source has gained. It waits for the locks that it needs. */
  public void beforeWriting(TableCopy copy, Runnable reconnect) {
    LockRetries.run(context, () -> follow(copy, /* drops= */ false), reconnect);
  }

  /** The same, but if another session has a lock, it leaves the work to a later call. */
  public void catchUp(TableCopy copy) {
    unlessBlocked(() -> follow(copy, /* drops= */ false));
  }

  /** Catches up. After a Replace, it also drops the partitions that the source has lost. */
  void afterPublishing(TableCopy published) {
    TablePlan plan = published.plan();
    if (plan.mirrorsSource()) {
      unlessBlocked(() -> follow(published, plan.intoLiveTable()));
    }
  }

  private static void unlessBlocked(Runnable work) {
    try {
      work.run();
    } catch (MigrationException e) {
      if (e.reason() != Reason.Blocked) {
        throw e;
      }
    }
  }

  private void follow(TableCopy copy, boolean drops) {
    TableCopy creator =
        creators.computeIfAbsent(copy.runOnceScope(), first -> creatorOf(copy)).orElse(null);
    if (creator == null) {
      return;
    }
    TablePlan plan = copy.plan();
    SourceDefinitions source = context.source().catalog().definitions().orElseThrow();
    TablePartition inSource = source.layouts().tree(plan.source()).orElse(null);
    if (inSource == null || (!drops && inSource.equals(followed.get(copy.runOnceScope())))) {
      return;
    }
    SqlLanguage language = source.language().orElseThrow();
    TablePartition wanted =
        new PartitionDesign(context, translator(language, plan), plan, name -> false).of(inSource);
    TablePartition created = TablePartition.of(creator.plan()).orElseThrow();
    TablePartition present = trees().tree(plan.target()).orElse(null);
    // If the source's table was made again with another key, its bounds mean something else.
    if (present != null && (wanted.key() == null || wanted.key().equals(created.key()))) {
      OwnPartitions own = OwnPartitions.of(target, creator);
      if (drops) {
        drop(present, wanted, own.in(present));
      } else {
        NewLabels.add(context, plan); // a new bound may be a new label of an enum
        add(present, wanted, own);
      }
    }
    followed.put(copy.runOnceScope(), inSource);
  }

  /** A key may be a column of an enum or a domain, which has another name in the target. */
  private static ExpressionTranslator translator(SqlLanguage language, TablePlan plan) {
    List<ColumnMapping.Pair> columns = plan.mapping().columns();
    return new ExpressionTranslator(language, language, columns)
        .withTypes(
            name ->
                columns.stream()
                    .filter(pair -> pair.source().declaration().equals(name))
                    .filter(pair -> pair.source().type().equals(pair.target().type()))
                    .map(pair -> pair.target().declaration())
                    .filter(inTarget -> !inTarget.equals(name))
                    .findFirst());
  }

  private Optional<TableCopy> creatorOf(TableCopy copy) {
    TablePlan plan = copy.plan();
    if (target.creator().trees().isEmpty() || !context.migration().withinOneEngine()) {
      return Optional.empty();
    }
    Optional<TableCopy> creator =
        !plan.intoLiveTable()
            ? Optional.of(copy)
            : copy.epoch() > 1 && plan.reading().relation().query() == null
                ? TableTrees.creatorOf(target, plan.target())
                : Optional.empty();
    return creator.filter(found -> TablePartition.of(found.plan()).isPresent());
  }

  private void add(TablePartition present, TablePartition wanted, OwnPartitions own) {
    if (present.key() == null) {
      return;
    }
    for (TablePartition partition : wanted.partitions()) {
      present
          .withBound(partition.bound())
          .or(() -> addOne(present, partition, own))
          .ifPresent(there -> add(there, partition, own));
    }
    if (wanted.lacksDefault() && !present.lacksDefault()) {
      present
          .withBound(TablePartition.DEFAULT)
          .ifPresent(
              extra ->
                  note(
                      present.name(),
                      "rows that fit no other partition are in %s, a DEFAULT partition that the source does not have."
                          .formatted(extra.name())));
    }
  }

  private Optional<TablePartition> addOne(
      TablePartition parent, TablePartition partition, OwnPartitions own) {
    RunOnceLog.Entry entry = own.additionOf(parent, partition);
    try {
      // A partition that was added, dropped and added again has its entry already.
      Runnable record =
          own.doneEntries().contains(entry.id())
              ? () -> {}
              : () -> target.ledger().runOnceLog().record(entry);
      TableName name = trees().add(parent, partition, record);
      note(parent.name(), "partition %s was added, as in the source.".formatted(name));
      return Optional.of(
          new TablePartition(name, partition.bound(), partition.key(), Map.of(), List.of()));
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      note(
          parent.name(),
          "the source's partition %s was not added, so its rows go to other partitions. %s"
              .formatted(
                  partition.name().name(),
                  e.reason() == Reason.ValueDoesNotFit
                      ? "The DEFAULT partition already has some of them."
                      : e.getMessage()));
      return Optional.empty();
    }
  }

  /** A hash keeps all its partitions, because no DEFAULT partition could fill a gap. */
  private void drop(TablePartition present, TablePartition wanted, Set<TableName> own) {
    boolean hash = present.key() != null && present.key().method() == TablePartition.Method.HASH;
    for (TablePartition partition : present.partitions()) {
      TablePartition inSource = wanted.withBound(partition.bound()).orElse(null);
      if (inSource != null) {
        if (inSource.key() != null) {
          drop(partition, inSource, own);
        }
      } else if (!hash && partition.all().map(TablePartition::name).allMatch(own::contains)) {
        dropOne(present.name(), partition.name());
      }
    }
  }

  private void dropOne(TableName parent, TableName partition) {
    try {
      if (trees().dropIfEmpty(parent, partition)) {
        note(
            parent,
            "the empty partition %s was dropped, since the source no longer has it."
                .formatted(partition));
      }
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      note(
          parent,
          "the source no longer has partition %s, but it could not be dropped. %s"
              .formatted(partition, e.getMessage()));
    }
  }

  private TableTrees trees() {
    return target.creator().trees().orElseThrow();
  }

  private void note(TableName table, String text) {
    context.listener().note(table + ": " + text);
  }
}
