package io.tableferry.worker.planning;

import io.tableferry.contract.Reason;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.Transform;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TargetTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the result columns of a table's transform, and maps them to the target's columns. */
final class TransformPlanner {
  private final StepContext context;
  private final PlanFindings findings;
  private final TableSearch.Wanted table;

  TransformPlanner(StepContext context, PlanFindings findings, TableSearch.Wanted table) {
    this.context = context;
    this.findings = findings;
    this.table = table;
  }

  Transform plan(String sql, ColumnMapping staged, Optional<LiveTable> live) {
    SourceTable result =
        context.target().transforms().orElseThrow().describeTransform(sql, staged.targetColumns());
    result.unsupported().forEach(this::refuseType);
    List<ColumnMapping.Pair> pairs = new ArrayList<>();
    int earlierProblems = findings.count();
    TargetTypes types = context.target().types();
    for (Column column : result.columns()) {
      // A query can give types that no table can have, such as nvarchar on Fabric.
      if (types.columnDeclared(column.name(), column.declaration(), true).isEmpty()) {
        refuseType(column.name(), column.declaration());
        continue;
      }

      (live.isPresent() ? matched(column, live.get()) : Optional.of(column))
          .ifPresent(target -> pairs.add(new ColumnMapping.Pair(column, target, List.of())));
    }
    ColumnMapping mapping = new ColumnMapping(pairs, 0);
    if (live.isPresent() && findings.count() == earlierProblems) {
      for (String name : ColumnPlanner.unfilled(live.get(), mapping)) {
        refuse(
            "the target table needs a value for column %s. Select one in the transform, give it a default, or allow NULL."
                .formatted(name));
      }
    }
    findings.note(
        table.target(),
        "the rows are verified before the transform; its result is published as it comes.");
    return new Transform(sql, mapping);
  }

  private Optional<Column> matched(Column result, LiveTable live) {
    Optional<Column> found = NameMatcher.column(result.name(), live.columns());
    if (found.isEmpty()) {
      refuse(
          "the target table has no column %s that can be written. Add it, or change the transform."
              .formatted(result.name()));
    } else if (!holdsEveryValue(found.get(), result)) {
      refuse(
          "the target table has %s as %s, which might round, cut or pad the transform's %s. Cast it to that type in the transform."
              .formatted(found.get().name(), found.get().declaration(), result.declaration()));
    }
    return found;
  }

  /** Whether the target column holds every value. The warehouse would cut a value silently. */
  private static boolean holdsEveryValue(Column target, Column result) {
    ColumnType to = target.type();
    ColumnType from = result.type();
    if (to.family() == Family.INTEGER && from.family() == Family.INTEGER) {
      return to.kind().compareTo(from.kind()) >= 0;
    }
    boolean sameType =
        withoutSizes(target).equals(withoutSizes(result))
            || (to.family() == Family.TEXT
                && from.family() == Family.TEXT
                && target.declaration().startsWith("nvarchar"));
    boolean longEnough =
        !to.bounded()
            || (from.bounded() && to.length() - to.scale() >= from.length() - from.scale());
    boolean pads = to.kind() == ColumnType.Kind.BINARY && to.length() != from.length();
    return sameType && longEnough && !pads && to.scale() >= from.scale();
  }

  /** Removes length and precision. The collation stays, since it limits a varchar's characters. */
  private static String withoutSizes(Column column) {
    return column.declaration().replaceFirst("\\(.*?\\)", "").replaceFirst("^numeric", "decimal");
  }

  private void refuseType(String column, String type) {
    findings.add(
        Reason.UnsupportedType,
        table.source(),
        "the transform gives column %s as %s, which no table in the target can have. Cast it."
            .formatted(column, type));
  }

  private void refuse(String problem) {
    findings.addFixableByPreSql(Reason.TargetIncompatible, table.target(), problem);
  }
}
