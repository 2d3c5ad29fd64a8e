package io.tableferry.worker.planning;

import io.tableferry.worker.model.Comments;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.SpecialIndex;
import io.tableferry.worker.model.TablePart;
import java.util.Optional;

/** Plans the comments of a new table. It runs last, when all objects have their names. */
record CommentPlanner(PartPlanning planning) {
  void plan() {
    planning.drafts().forEach(this::plan);
  }

  private void plan(TableDefinitionBuilder draft) {
    for (TablePart comment : draft.definition.parts()) {
      if (!Comments.KINDS.contains(comment.kind())) {
        continue;
      }
      boolean ofColumn = comment.kind().equals(Comments.COLUMNS);
      if (ofColumn && !draft.copies(comment.name())) {
        draft.omit(comment, "it is not copied");
      } else if (comment.text().isEmpty()) {
        draft.carry(comment.kind(), comment.name());
      } else if (planning.fit(comment).isEmpty()) {
        draft.omit(comment, "it is too long for the target, or has a character that is not valid");
      } else if (ofColumn) {
        draft.carry(
            comment, comment.as(draft.pair(comment.name()).target().name(), comment.text()));
      } else if (comment.kind().equals(Comments.TABLE)) {
        draft.carry(comment, comment);
      } else {
        planning.names().givenFor(draft, comment.name()).stream()
            .flatMap(name -> onObject(draft, comment, name).stream())
            .findFirst()
            .ifPresent(planned -> draft.carry(comment, planned));
      }
    }
  }

  /** The comment on the target's index or constraint of this name, if the table gets one. */
  private static Optional<TablePart> onObject(
      TableDefinitionBuilder draft, TablePart comment, String name) {
    boolean ofConstraint = comment.kind().equals(Comments.CONSTRAINTS);
    if (draft.parts.stream()
        .anyMatch(part -> ofConstraint ? isConstraint(part, name) : isIndex(part, name))) {
      return Optional.of(comment.as(name, comment.text()));
    } else if (ofConstraint
        && draft.foreignKeys.stream().anyMatch(key -> key.name().equals(name))) {
      return Optional.of(new TablePart(Comments.FOREIGN_KEYS, name, comment.text()));
    }
    // A source's constraint may have become a mere index.
    return draft.indexes.stream()
        .filter(index -> index.name().equals(name))
        .findFirst()
        .map(index -> index.constraint() ? comment.kind() : Comments.INDEXES)
        .map(kind -> new TablePart(kind, name, comment.text()));
  }

  private static boolean isConstraint(TablePart part, String name) {
    return part.kind().equals(Rules.CHECKS)
        ? part.name().equals(name)
        : part.trait(Rules.CONSTRAINT).equals(Optional.of(name));
  }

  private static boolean isIndex(TablePart part, String name) {
    return SpecialIndex.isOne(part) && part.name().equals(name);
  }
}
