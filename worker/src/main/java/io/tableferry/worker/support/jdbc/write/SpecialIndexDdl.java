package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Creates filtered, expression and other special indexes on the loaded work table. */
public abstract class SpecialIndexDdl implements PartDdl {
  public abstract String create(TableName table, SpecialIndex index);

  protected abstract boolean indexesExpressions();

  /** See {@link KeyDdl#placement}. */
  protected String placement(SpecialIndex index, TablePlan plan) {
    return "";
  }

  public final void addTo(Map<String, PartDdl> kinds) {
    for (String kind : List.of(SpecialIndex.PLAIN, SpecialIndex.UNIQUE, SpecialIndex.OPTIONS)) {
      kinds.put(kind, this);
    }
  }

  @Override
  public final Optional<TablePart> fit(TablePart part) {
    boolean onColumns =
        SpecialIndex.of(part).keys().stream().noneMatch(SpecialIndex.Key::expression);
    return onColumns || indexesExpressions() ? Optional.of(part) : Optional.empty();
  }

  /** An ordinary index with options has been built already, together with the table's keys. */
  @Override
  public final List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
    return part.kind().equals(SpecialIndex.OPTIONS)
        ? List.of()
        : List.of(create(table, SpecialIndex.of(part)) + placement(SpecialIndex.of(part), plan));
  }
}
