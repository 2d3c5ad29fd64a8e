package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.WriteMode;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.CreatedFormulas;
import io.tableferry.worker.spi.LiveTable;
import io.tableferry.worker.spi.TableAlterer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Proves the computed columns that Tableferry gave a live table, for a later copy. The verified
 * work table holds the source's values. A formula stays if it gives these values for every row.
 * Otherwise its column becomes an ordinary one in the publish, and gets the source's values.
 */
final class FormulaRemovals {
  private final DirectTarget target;
  private final LiveWriter writer;
  private final TablePlan plan;
  private final TableName work;
  private final TableAlterer alterer;
  private final CreatedFormulas created;
  private final List<TablePart> removed = new ArrayList<>();

  /** Reads the whole work table, so call it outside the publish's transaction. */
  FormulaRemovals(
      DirectTarget target, LiveWriter writer, TablePlan plan, TableName work, LiveTable live) {
    this.target = target;
    this.writer = writer;
    this.plan = plan;
    this.work = work;
    alterer = target.alterer().orElseThrow();
    created = new CreatedFormulas(target, plan.target(), live);
    created.formulas().forEach(this::decide);
  }

  private void decide(TablePart formula) {
    MergeSpec merging = requireNonNull(plan.merging());
    Column column = created.columnOf(formula);
    String name = target.dialect.quote(column.name());
    String present = alterer.textOf(plan.target(), formula).orElse("");
    boolean copied = plan.targetColumns().stream().anyMatch(it -> it.name().equals(column.name()));
    boolean inTheWay =
        JdbcTarget.alterationOf(plan).filter(change -> change.touches(formula)).isPresent()
            || merging.keys().contains(column.name())
            || (copied && plan.following() != null);
    if (!inTheWay && (!copied || agree(column, present, name).orElse(false))) {
      return;
    }
    boolean ours =
        agree(column, present, formula.text())
            .orElseGet(() -> agree(column, formula.text(), name).isEmpty());
    if (!ours || !(alterer.keepsComputedValues() || merging.mode() == WriteMode.Replace)) {
      throw new MigrationException(
              Reason.SchemaChanged,
              "the target table computes column %s, but this copy must write the source's values there, so the table was left as it was. Make it an ordinary column in the target, or omit it under columns."
                  .formatted(column.name()))
          .about(plan.target());
    }
    removed.add(formula);
  }

  /** Whether two expressions are equal in every row of the work table. Empty if one fails. */
  private Optional<Boolean> agree(Column column, String one, String other) {
    String type = column.declaration().replaceFirst(" COLLATE .*", "");
    String sql =
        "SELECT %s FROM (SELECT CAST((%s) AS %s) AS a, CAST((%s) AS %s) AS b FROM %s) d WHERE CASE WHEN (d.a IS NULL AND d.b IS NULL) OR (%s) THEN 0 ELSE 1 END = 1"
            .formatted(
                target.dialect.countAll(),
                one,
                type,
                other,
                type,
                target.dialect.quote(work),
                writer.sameValue(column, "d.a", "d.b"));
    target.session.forgetError();
    try {
      return Optional.of(target.session.number(sql) == 0);
    } catch (MigrationException e) {
      if (!target.refused(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  boolean altersTable() {
    return !removed.isEmpty();
  }

  /** Whether the target goes on computing this column, which must then not be written. */
  boolean computes(Column column) {
    return created.formulas().stream()
        .anyMatch(formula -> formula.name().equals(column.name()) && !removed.contains(formula));
  }

  /** The alteration with these removals, for the check of what is in its way. */
  Alteration addedTo(Alteration alteration) {
    return alteration.alsoRemoving(removed);
  }

  /** They must run before the table's other alterations. */
  List<String> statements() {
    return removed.stream()
        .flatMap(formula -> alterer.makeOrdinary(plan.target(), created.columnOf(formula)).stream())
        .toList();
  }

  /** Call it in the publish's transaction. */
  void record() {
    removed.forEach(formula -> target.ledger().runOnceLog().record(created.removalOf(formula)));
  }
}
