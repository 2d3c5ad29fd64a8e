package io.tableferry.worker.planning;

import io.tableferry.api.Verify;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.Translation;
import io.tableferry.worker.model.IncrementSpec;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.KeyBuilder.Named;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Plans the formulas, defaults and checks of one new table. */
final class RulePlanner {
  private final PartPlanning planning;
  private final TableDefinitionBuilder draft;
  private final ExpressionTranslator translator;

  RulePlanner(PartPlanning planning, TableDefinitionBuilder draft) {
    this.planning = planning;
    this.draft = draft;
    this.translator = planning.translator(draft);
  }

  void plan() {
    draft.definition.partsOf(Rules.FORMULAS).forEach(this::formula);
    draft.definition.partsOf(Rules.DEFAULTS).forEach(this::columnDefault);
    draft.definition.partsOf(Rules.CHECKS).forEach(this::check);
  }

  private void columnDefault(TablePart part) {
    // The default of an identity or of a sequence has been planned already.
    if (!draft.omits(part.omission())) {
      return;
    } else if (!draft.keeps(part.name())) {
      draft.omit(part, "the column is omitted or has an expression");
      return;
    }
    String column = targetName(part.name());
    String wanted =
        part.trait(Rules.CONSTRAINT).orElse("DF_" + draft.target().name() + "_" + column);
    carry(
        part,
        translator.defaultOf(part.name(), part.text()),
        sql -> Rules.using(part.as(column, sql), column).with(Rules.CONSTRAINT, wanted),
        fitted ->
            fitted.has(Rules.CONSTRAINT)
                ? fitted.with(Rules.CONSTRAINT, constraintName(wanted))
                : fitted);
  }

  private void check(TablePart part) {
    carry(
        part,
        translatorFor(part).check(part.text()),
        sql -> part.as(part.name(), sql),
        fitted -> fitted.as(constraintName(part.name()), fitted.text()));
  }

  private void formula(TablePart part) {
    if (!draft.keeps(part.name())) {
      return;
    }
    Optional<String> objection = whyValuesMustBeWritten(part.name());
    if (objection.isPresent()) {
      draft.omit(part, objection.get());
      return;
    }
    Translation formula = translatorFor(part).formulaOf(part.name(), part.text());
    if (formula instanceof Translation.Carried carried && carried.varies()) {
      draft.omit(part, "its values change by themselves, so they cannot be verified");
      return;
    }
    carry(part, formula, sql -> part.as(targetName(part.name()), sql), UnaryOperator.identity());
  }

  private ExpressionTranslator translatorFor(TablePart part) {
    return part.has(Rules.INEXACT_TEXT)
        ? translator.withSource(draft.sourceNames(), draft.sourceNames())
        : translator;
  }

  /** Why the target must get a computed column's values from the source, if it must. */
  private Optional<String> whyValuesMustBeWritten(String column) {
    IncrementSpec increment = draft.table.plan().reading().increment();
    if (planning.context().migration().spec().sync() != null) {
      return Optional.of("a sync writes its values");
    } else if (draft.table.plan().verify() != Verify.Checksum) {
      return Optional.of("only verify: Checksum can prove its values");
    } else if (increment != null && increment.window().column().name().equals(column)) {
      return Optional.of("it is the incremental column");
    } else if (isKey(column)) {
      return Optional.of("it is part of a key");
    } else if (draft.keptColumns().stream()
        .allMatch(
            pair ->
                draft.definition.partsOf(Rules.FORMULAS).stream()
                    .anyMatch(formula -> formula.name().equals(pair.source().name())))) {
      return Optional.of("the table has no other column");
    }
    return Optional.empty();
  }

  /**
   * An Upsert matches rows by the values that it has loaded. And each engine has its own limits for
   * keys on computed columns, which only a source of the same engine is known to meet.
   */
  private boolean isKey(String column) {
    boolean sameEngine = planning.from() == planning.to();
    return draft.upsertKeys.stream()
            .anyMatch(key -> !NameMatcher.spellings(key, List.of(column)).isEmpty())
        || draft.definition.indexes().stream()
            .filter(index -> sameEngine ? index.kind() == Index.Kind.PrimaryKey : index.unique())
            .anyMatch(index -> index.columns().contains(column))
        || draft.definition.foreignKeys().stream().anyMatch(key -> key.columns().contains(column));
  }

  /**
   * Carries a part, or lists it with the reason.
   *
   * @param planned makes the target's part from the translated SQL
   * @param named gives it a name, once the target is known to take it
   */
  private void carry(
      TablePart part,
      Translation translation,
      Function<String, TablePart> planned,
      UnaryOperator<TablePart> named) {
    if (translation instanceof Translation.Refused refused) {
      draft.omit(part, refused.reason());
    } else if (translation instanceof Translation.Carried carried) {
      TablePart inTarget = planned.apply(carried.sql());
      for (String column : carried.columns()) {
        inTarget = Rules.using(inTarget, targetName(column));
      }
      planning
          .fit(inTarget)
          .ifPresentOrElse(
              fitted -> {
                draft.carry(part, named.apply(fitted));
                carried.replaced().stream()
                    .map(function -> Omission.ofUuids(function, part.name()))
                    .forEach(omission -> draft.omit(omission.kind(), omission.name()));
              },
              () ->
                  draft.omit(
                      part,
                      part.has(Rules.DISABLED)
                          ? "the source does not enforce it"
                          : "the target cannot have it"));
    }
  }

  /** Checks and defaults are named by the same rules as foreign keys, on every engine. */
  private String constraintName(String wanted) {
    return planning.names().give(draft, Named.Reference, wanted);
  }

  private String targetName(String column) {
    return draft.pair(column).target().name();
  }
}
