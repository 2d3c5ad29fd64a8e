package io.tableferry.worker.planning;

import com.google.common.base.Suppliers;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.TableSearch.Wanted;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.spi.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Refuses a target table that is also a source, is written twice, or is in the ledger's schema. */
public final class TargetClashes {
  private final StepContext context;
  private final Target target;
  private final PlanFindings findings;

  /** The table that is copied into each target table, by the target's canonical name. */
  private final Map<TableName, Wanted> writers;

  private final Supplier<Optional<Lineage>> lineage;

  public TargetClashes(StepContext context, PlanFindings findings) {
    this(
        context,
        findings,
        new HashMap<>(),
        Suppliers.memoize(
            () -> context.source().catalog().lineage(context.target().catalog().inventory())));
  }

  private TargetClashes(
      StepContext context,
      PlanFindings findings,
      Map<TableName, Wanted> writers,
      Supplier<Optional<Lineage>> lineage) {
    this.context = context;
    this.target = context.target();
    this.findings = findings;
    this.writers = writers;
    this.lineage = lineage;
  }

  TargetClashes with(PlanFindings otherFindings) {
    return new TargetClashes(context, otherFindings, writers, lineage);
  }

  public void refuseAmong(List<Wanted> tables) {
    String ledgerSchema = context.migration().spec().target().ledgerSchema();
    if (target.catalog().inventory().reserves(ledgerSchema) && !target.ledger().exists()) {
      findings.add(
          Reason.InvalidSpec,
          "target.ledgerSchema",
          "the target's server reserves the name %s. Choose another, or remove the field."
              .formatted(ledgerSchema));
    }
    String ofLedger = target.catalog().canonical(new TableName(ledgerSchema, "")).schema();
    for (Wanted table : tables) {
      TableName written = target.catalog().canonical(table.target());
      Wanted other = writers.putIfAbsent(written, table);
      if (other != null) {
        findings.add(
            Reason.InvalidSpec,
            table.target(),
            "both %s and %s would be copied into it. Give one a targetName, or exclude it."
                .formatted(other.source(), table.source()));
      } else if (written.schema().equals(ofLedger)) {
        findings.add(
            Reason.InvalidSpec,
            table.target(),
            "the table would be in the ledger's schema. Choose another target.schema, or exclude it.");
      }
    }
  }

  /** Refuses a table that reads from a target of this migration, and returns whether it did so. */
  public boolean refuseReadingTargets(Wanted table, RowSelection rows, List<Column> columns) {
    Set<TableName> behind =
        lineage.get().map(known -> known.targetTablesBehind(rows, columns)).orElse(Set.of());
    for (TableName name : behind) {
      Wanted written = writers.get(target.catalog().canonical(name));
      if (written != null) {
        findings.add(
            Reason.InvalidSpec,
            written.target(),
            "the target table is itself a source of this migration: %s reads its rows, directly or through a view, a function or a replica. Choose another target.connection, target.schema or targetName."
                .formatted(table.source()));
        return true;
      }
    }
    return false;
  }
}
