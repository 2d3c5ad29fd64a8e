package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.model.Inherits;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.List;

/**
 * Shows inheritance in a dry run. A run adds it only after the publish, by {@link PostgresTrees}.
 */
record PostgresInheritanceDdl(Dialect dialect) implements PartDdl {
  @Override
  public List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
    return table.equals(plan.target())
        ? List.of(
            "ALTER TABLE "
                + dialect.quote(table)
                + " INHERIT "
                + dialect.quote(Inherits.parent(part)))
        : List.of();
  }
}
