package io.tableferry.worker.support.warehouse;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlAlterer;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import java.util.ArrayList;
import java.util.List;

/** Alters a warehouse table. If ALTER TABLE cannot do it, a new table replaces the old (a swap). */
public abstract class WarehouseAlterer extends TSqlAlterer {
  protected WarehouseAlterer(Session session) {
    super(session);
  }

  protected final Alteration swapping(TableName table, Alteration alteration) {
    return alteration.replacing(String.valueOf(idOf(table)));
  }

  @Override
  public List<String> problems(TableName table, Alteration alteration) {
    List<String> problems = new ArrayList<>(super.problems(table, alteration));
    List<String> lost = alteration.replaces() == null ? List.of() : lostBySwap(idOf(table));
    if (!lost.isEmpty()) {
      problems.add(
          "The target table must be made anew for this, and would lose %s. Remove that for one run, or drop the table. Grants on its schema stay."
              .formatted(String.join(" and ", lost)));
    }
    return problems;
  }

  /** Lists what belongs to the old table, and would be dropped with it. */
  protected List<String> lostBySwap(int table) {
    List<String> lost = new ArrayList<>();
    if (session.number(
            "SELECT COUNT(*) FROM sys.database_permissions WHERE class = 1 AND major_id = ?", table)
        > 0) {
      lost.add("the permissions that are granted or denied on it");
    }
    if (catalog.flagged("objects", table, "principal_id")) {
      lost.add("its own owner");
    }
    // A disabled policy counts too, because somebody may plan to enable it again.
    if (session.number("SELECT OBJECT_ID('sys.security_predicates')") != 0
        && session.number(
                "SELECT COUNT(*) FROM sys.security_predicates WHERE target_object_id = ?", table)
            > 0) {
      lost.add("its security policy");
    }
    session
        .strings(
            "SELECT name FROM sys.objects WHERE parent_object_id = ? AND type IN ('PK', 'UQ', 'F') ORDER BY name",
            table)
        .forEach(key -> lost.add("the key " + key));
    for (TSqlCatalog.Attribute column : catalog.attributes(table)) {
      if (column.masked()) {
        lost.add("the mask on " + column.name());
      }
      if (column.identity() || column.unwritable().isPresent()) {
        lost.add("the column " + column.name());
      }
    }
    return lost;
  }
}
