package io.tableferry.worker.engine.fabric;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.ColumnUses;
import io.tableferry.worker.support.warehouse.WarehouseAlterer;
import java.util.ArrayList;
import java.util.List;

/** Fabric can add and drop columns. To change a column's type, a new table is swapped in. */
final class FabricAlterer extends WarehouseAlterer {
  FabricAlterer(Session session) {
    super(session);
  }

  @Override
  public boolean widens(Column from, Column to) {
    return false;
  }

  @Override
  public Alteration arranged(TableName table, Alteration wanted) {
    Alteration arranged = super.arranged(table, wanted);
    return arranged.retyped().isEmpty() ? arranged : swapping(table, arranged);
  }

  @Override
  protected List<ColumnUses.Use> usesOf(int table) {
    return uses.indexes(table);
  }

  @Override
  protected List<String> lostBySwap(int table) {
    List<String> lost = new ArrayList<>(super.lostBySwap(table));
    if (catalog.flagged("index_columns", table, "data_clustering_ordinal")) {
      lost.add("its clustering");
    }
    return lost;
  }

  @Override
  public List<String> statements(TableName table, Alteration alteration) {
    return super.statements(
        table, new Alteration(alteration.added(), alteration.dropped(), List.of()));
  }
}
