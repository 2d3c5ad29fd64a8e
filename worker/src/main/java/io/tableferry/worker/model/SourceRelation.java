package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a copy reads from: a table, a view, a query or files, with any computed columns.
 *
 * @param name for a query or files, only a label
 * @param expressions SQL by column name; each replaces the column of that name, or adds a column
 * @param only whether the rows of inheriting tables are left out, as by PostgreSQL's ONLY
 */
public record SourceRelation(
    TableName name,
    @Nullable String query,
    Map<String, String> expressions,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable FileList files,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean only) {
  public SourceRelation(TableName name, @Nullable String query, Map<String, String> expressions) {
    this(name, query, expressions, null, false);
  }

  public static SourceRelation of(TableName table) {
    return new SourceRelation(table, null, Map.of());
  }
}
