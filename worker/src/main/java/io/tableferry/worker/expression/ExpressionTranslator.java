package io.tableferry.worker.expression;

import io.tableferry.worker.model.ColumnMapping;
import java.util.List;
import java.util.Optional;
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
 */
public record ExpressionTranslator(
    SqlLanguage from,
    SqlLanguage to,
    List<ColumnMapping.Pair> columns,
    Function<String, Optional<String>> types,
    Function<String, Optional<String>> collations) {

  /** Stands for the text of an expression that calls a user's function or operator. */
  public static final String NOT_BUILT_IN = "(not built in)";

  public ExpressionTranslator(SqlLanguage from, SqlLanguage to, List<ColumnMapping.Pair> columns) {
    this(from, to, columns, type -> Optional.empty(), collation -> Optional.empty());
  }

  public ExpressionTranslator withTypes(Function<String, Optional<String>> newTypes) {
    return new ExpressionTranslator(from, to, columns, newTypes, collations);
  }

  public ExpressionTranslator withCollations(Function<String, Optional<String>> newCollations) {
    return new ExpressionTranslator(from, to, columns, types, newCollations);
  }

  /** The default of the source column with this name. */
  public Translation defaultOf(String column, String text) {
    return translate(text);
  }

  /** The formula of the computed source column with this name. */
  public Translation formulaOf(String column, String text) {
    return translate(text);
  }

  /** The condition of a table's check, without the word CHECK. */
  public Translation check(String text) {
    return translate(text);
  }

  /** The condition of a filtered index, without the word WHERE. */
  public Translation filter(String text) {
    return translate(text);
  }

  /** One key of an index or of a partitioned table, without its order or operator class. */
  public Translation key(String text) {
    return translate(text);
  }

  /** The default of a PostgreSQL domain, or its check, in which VALUE is the value. */
  public Translation ofDomain(String text) {
    return translate(text);
  }

  /** A PostgreSQL partition's whole bound: {@code FOR VALUES …} or {@code DEFAULT}. */
  public Translation partitionBound(String text) {
    return translate(text);
  }

  private Translation translate(String text) {
    return new Translation.Refused(text.isEmpty() ? "it cannot be read" : "it is not translated");
  }
}
