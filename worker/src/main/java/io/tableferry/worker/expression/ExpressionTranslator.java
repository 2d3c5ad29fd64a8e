package io.tableferry.worker.expression;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.expression.Scope.Use;
import io.tableferry.worker.model.ColumnMapping;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Writes the catalog expressions of one source table in a target's SQL. No part of the catalog's
 * text reaches the result unparsed. No method throws because of the text, or sends a statement.
 *
 * @param columns the columns that arrive with their values unchanged. An expression that reads any
 *     other column is refused.
 * @param types gives the target's SQL for an enum or a domain, from its name as format_type prints
 *     it in the source, without {@code []}. Empty if the type is not carried.
 * @param collations gives the target's SQL for a collation, from its name as the catalog prints it.
 *     Empty if the target lacks it. It is not asked about PostgreSQL's "C", "POSIX" and "default".
 * @param sourceNames the names of all of the source's columns, or none
 * @param recollated the columns whose text may compare differently in the target, although their
 *     declarations do not show it
 */
public record ExpressionTranslator(
    SqlLanguage from,
    SqlLanguage to,
    List<ColumnMapping.Pair> columns,
    Function<String, Optional<String>> types,
    Function<String, Optional<String>> collations,
    Set<String> sourceNames,
    Set<String> recollated) {

  /** Stands for the text of an expression that calls a user's function or operator. */
  public static final String NOT_BUILT_IN = "(not built in)";

  public ExpressionTranslator(SqlLanguage from, SqlLanguage to, List<ColumnMapping.Pair> columns) {
    this(
        from,
        to,
        columns,
        type -> Optional.empty(),
        collation -> Optional.empty(),
        Set.of(),
        Set.of());
  }

  public ExpressionTranslator withTypes(Function<String, Optional<String>> newTypes) {
    return new ExpressionTranslator(
        from, to, columns, newTypes, collations, sourceNames, recollated);
  }

  public ExpressionTranslator withCollations(Function<String, Optional<String>> newCollations) {
    return new ExpressionTranslator(
        from, to, columns, types, newCollations, sourceNames, recollated);
  }

  public ExpressionTranslator withSource(Set<String> newNames, Set<String> newRecollated) {
    return new ExpressionTranslator(from, to, columns, types, collations, newNames, newRecollated);
  }

  /** The default of the source column with this name. */
  public Translation defaultOf(String column, String text) {
    return assigned(Use.DEFAULT, column, text, Assignment::ofDefault);
  }

  /** The formula of the computed source column with this name. */
  public Translation formulaOf(String column, String text) {
    String formula = from == SqlLanguage.DB2 ? text.replaceFirst("^(?i)\\s*AS\\b", "") : text;
    return assigned(Use.FORMULA, column, formula, Assignment::ofFormula);
  }

  /** The condition of a table's check, without the word CHECK. */
  public Translation check(String text) {
    return translate(Use.CHECK, text, SameLanguageWriter::write, ExpressionTranslator::condition);
  }

  /** The condition of a filtered index, without the word WHERE. */
  public Translation filter(String text) {
    return translate(Use.FILTER, text, SameLanguageWriter::write, IndexFilter::write);
  }

  /**
   * Like {@link #filter}, for an index that is not unique, and so changes no result. Text is
   * compared as the application's queries compare it in the target, or they could not use the
   * index.
   */
  public Translation plainFilter(String text) {
    return translate(
        Use.FILTER,
        text,
        SameLanguageWriter::write,
        (scope, tree) -> {
          scope.comparesAsTarget = true;
          return IndexFilter.write(scope, tree);
        });
  }

  /** One key of an index or of a partitioned table, without its order or operator class. */
  public Translation key(String text) {
    return translate(Use.KEY, text, SameLanguageWriter::write, ExpressionTranslator::never);
  }

  /** The default of a PostgreSQL domain, or its check, in which VALUE is the value. */
  public Translation ofDomain(String text) {
    return translate(Use.DOMAIN, text, SameLanguageWriter::write, ExpressionTranslator::never);
  }

  /** A PostgreSQL partition's whole bound: {@code FOR VALUES …} or {@code DEFAULT}. */
  public Translation partitionBound(String text) {
    return attempt(Use.KEY, scope -> PartitionBound.rewrite(text));
  }

  private static String condition(Scope scope, Node tree) {
    return new CrossLanguageWriter(scope).condition(tree).sql();
  }

  private static String never(Scope scope, Node tree) {
    throw new Refusal("it is carried only between like engines");
  }

  private Translation assigned(
      Use use, String column, String text, BiFunction<Assignment, Node, String> across) {
    return translate(
        use,
        text,
        (scope, tree) -> {
          if (!scope.keepsType(scope.owner(column))) {
            throw Scope.changed(column);
          }
          return SameLanguageWriter.write(scope, tree);
        },
        (scope, tree) -> across.apply(new Assignment(scope, scope.owner(column)), tree));
  }

  /** Between like engines, the rules for other engines still serve a column whose type changes. */
  private Translation translate(
      Use use,
      String text,
      BiFunction<Scope, Node, String> alike,
      BiFunction<Scope, Node, String> across) {
    if (from != to) {
      return attempt(use, scope -> across.apply(scope, parse(text)));
    }
    Translation same = attempt(use, scope -> alike.apply(scope, parse(text)));
    if (same instanceof Translation.Carried) {
      return same;
    }
    Translation other = attempt(use, scope -> across.apply(scope, parse(text)));
    return other instanceof Translation.Carried ? other : same;
  }

  private Node parse(String text) {
    if (text.isBlank()) {
      throw new Refusal("the source does not show its text to this login");
    } else if (text.equals(NOT_BUILT_IN)) {
      throw new Refusal("it uses a function or an operator that is not built in");
    }
    return TreeParser.parse(Lexer.split(from, text));
  }

  private Translation attempt(Use use, Function<Scope, String> write) {
    Scope scope = new Scope(this, use);
    try {
      return scope.carried(write.apply(scope));
    } catch (Refusal refusal) {
      return new Translation.Refused(requireNonNull(refusal.getMessage()));
    }
  }
}
