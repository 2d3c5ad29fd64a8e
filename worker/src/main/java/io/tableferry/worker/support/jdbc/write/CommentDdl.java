package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Puts comments on the work table and its objects. They stay when the table is renamed. */
public abstract class CommentDdl implements PartDdl {
  /** The statement for a part of one of the kinds in {@link Comments}. */
  public abstract String comment(TableName table, TablePart part);

  protected abstract boolean holds(String text);

  public final void addTo(Map<String, PartDdl> kinds) {
    Comments.KINDS.forEach(kind -> kinds.put(kind, this));
  }

  /** A statement cannot hold a NUL character, or half of a surrogate pair. */
  @Override
  public final Optional<TablePart> fit(TablePart part) {
    boolean wellFormed =
        part.text()
            .codePoints()
            .noneMatch(code -> code == 0 || Character.getType(code) == Character.SURROGATE);
    return wellFormed && holds(part.text()) ? Optional.of(part) : Optional.empty();
  }

  @Override
  public final List<String> afterLoad(TableName table, TablePart part, TablePlan plan) {
    return part.kind().equals(Comments.FOREIGN_KEYS) ? List.of() : List.of(comment(table, part));
  }

  @Override
  public final boolean isQuick() {
    return true;
  }
}
