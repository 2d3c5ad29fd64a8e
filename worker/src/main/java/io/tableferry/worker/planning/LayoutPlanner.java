package io.tableferry.worker.planning;

import io.tableferry.api.Names;
import io.tableferry.api.PublishMode;
import io.tableferry.api.SchemaChange;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.Inherits;
import io.tableferry.worker.model.PartitionScheme;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LayoutReader;
import io.tableferry.worker.spi.SourceDefinitions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Plans the partitioning and inheritance of new tables, between like engines. See
 * docs/reference/partitioned-tables.md.
 */
final class LayoutPlanner {
  /** Dropping a partition locks it, two types, its TOAST table with an index, and some spare. */
  private static final int LOCKS_PER_PARTITION = 6;

  private final PartPlanning planning;
  private final List<TablePlan> plans;
  private final StepContext context;
  private final TableMigrationSpec spec;
  private final SourceDefinitions definitions;
  private final LayoutReader source;

  /** The locks of the tables that are planned so far, if they are published together. */
  private long locksOfOthers;

  LayoutPlanner(PartPlanning planning, List<TablePlan> plans) {
    this.plans = plans;
    this.planning = planning;
    context = planning.context();
    spec = context.migration().spec();
    definitions = context.source().catalog().definitions().orElseThrow();
    source = definitions.layouts();
  }

  /** Call it after the other parts are planned, since each partition gets them too. */
  void plan() {
    if (!context.migration().withinOneEngine()) {
      return;
    }
    for (TableDefinitionBuilder draft : planning.drafts()) {
      TableName table = draft.table.plan().source();
      if (draft.definition.lists(TablePartition.KIND)) {
        source.tree(table).ifPresent(tree -> plan(draft, tree));
        source.scheme(table).ifPresent(scheme -> plan(draft, scheme));
      } else if (draft.definition.lists(Inherits.KIND)) {
        draft.carry(Inherits.KIND, "");
        source.parents(table).forEach(parent -> plan(draft, parent));
      }
    }
  }

  private void plan(TableDefinitionBuilder draft, TablePartition inSource) {
    PartitionDesign design =
        new PartitionDesign(
            context, planning.translator(draft), draft.table.plan(), planning.names()::isGiven);
    TablePartition tree = design.of(inSource);
    draft.carry(TablePartition.KIND, "");
    long count = tree.all().count() - 1;
    long each =
        LOCKS_PER_PARTITION
            + 2L * (draft.indexes.size() + draft.foreignKeys.size())
            + draft.parts.size();
    // Each worker of the copy may lock every partition too.
    long locks = locksOfOthers + count * Math.max(each, spec.parallelism());
    long budget = context.target().planner().lockBudget();
    if (tree.key() != null && locks > budget) {
      draft.omit(
          TablePartition.KIND,
          "its %d partitions need about %d locks, and the target has %d: raise max_locks_per_transaction"
              .formatted(count, locks, budget));
    } else {
      design.omissions.forEach(omission -> draft.omit(omission.kind(), omission.name()));
      if (tree.key() != null) {
        draft.parts.add(tree.asPart());
        locksOfOthers = spec.publishMode() == PublishMode.Together ? locks : 0;
      }
    }
    omitWhatPartitionsHave(draft);
  }

  private void plan(TableDefinitionBuilder draft, PartitionScheme inSource) {
    draft.carry(TablePartition.KIND, "");
    String column = inSource.column();
    if (!draft.keeps(column)
        || !draft
            .pair(column)
            .source()
            .declaration()
            .equals(draft.pair(column).target().declaration())) {
      draft.omit(TablePartition.KIND, "column " + column + " is omitted or changed");
      return;
    }
    Names naming = spec.target().naming();
    PartitionScheme scheme =
        new PartitionScheme(
            naming.of(inSource.name()),
            naming.of(inSource.function()),
            draft.pair(column).target().name(),
            inSource.type(),
            inSource.collation(),
            inSource.right(),
            inSource.boundaries(),
            inSource.unaligned().stream().map(naming::of).toList());
    context
        .target()
        .creator()
        .problemWith(scheme)
        .ifPresentOrElse(
            why -> draft.omit(TablePartition.KIND, why), () -> draft.parts.add(scheme.asPart()));
    omitWhatPartitionsHave(draft);
  }

  private void omitWhatPartitionsHave(TableDefinitionBuilder draft) {
    source
        .ofSinglePartitions(draft.table.plan().source())
        .forEach(omission -> draft.omit(omission.kind(), omission.name()));
  }

  private void plan(TableDefinitionBuilder child, TableName parent) {
    List<TablePlan> copies = copiesOf(parent);
    Optional<String> objection =
        copies.isEmpty()
            ? Optional.of("it is not in the migration")
            : objection(child.finished().plan(), copies);
    if (objection.isPresent()) {
      child.omit(Inherits.KIND, "from " + parent + " (" + objection.get() + ")");
    } else {
      child.parts.add(Inherits.from(copies.get(0).target()));
      // Only CREATE TABLE … INHERITS can do that, and it would show unverified rows in the parent.
      child.omit("the mark that columns and checks are only inherited", "");
    }
  }

  private Optional<String> objection(TablePlan child, List<TablePlan> parents) {
    TablePlan parent = parents.get(0);
    if (parents.size() > 1 || copiesOf(child.source()).size() > 1) {
      return Optional.of("one of the two is copied twice");
    } else if (!parent.reading().relation().only()
        || !(child.reading().relation().only()
            || definitions.descendants(child.source()).isEmpty())) {
      return Optional.of("one of the two is copied with the rows of inheriting tables");
    } else if (!hasColumnsOf(child, parent)) {
      return Optional.of("their columns differ in the target");
    } else if (spec.target().schemaChange() != SchemaChange.Stall && spec.sync() == null) {
      return Optional.of("target.onSchemaChange alters each table by itself");
    }
    return Optional.empty();
  }

  private static boolean hasColumnsOf(TablePlan child, TablePlan parent) {
    Map<String, Column> own =
        child.targetColumns().stream().collect(Collectors.toMap(Column::name, column -> column));
    for (ColumnMapping.Pair pair : parent.mapping().columns()) {
      Column column = own.get(pair.target().name());
      String name = pair.source().name();
      if (column == null
          || !column.type().equals(pair.target().type())
          || (parent.creation() != null
              && !UserType.ofColumn(child, column.name())
                  .equals(UserType.ofColumn(parent, column.name())))
          || (column.nullable() && !pair.target().nullable())
          || !Objects.equals(
              child.reading().relation().expressions().get(name),
              parent.reading().relation().expressions().get(name))) {
        return false;
      }
    }
    return true;
  }

  private List<TablePlan> copiesOf(TableName table) {
    return plans.stream()
        .filter(plan -> plan.reading().relation().query() == null && plan.source().equals(table))
        .map(
            plan ->
                planning.drafts().stream()
                    .filter(draft -> draft.target().equals(plan.target()))
                    .findFirst()
                    .map(draft -> draft.finished().plan())
                    .orElse(plan))
        .toList();
  }
}
