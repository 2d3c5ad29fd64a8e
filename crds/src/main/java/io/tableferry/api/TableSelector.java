package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entry of spec.tables: a source table, all tables that match a wildcard, or a query. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
    value = "!has(self.targetName) || !self.name.contains('*')",
    message = SpecRules.TARGET_NAME_NEEDS_ONE_TABLE)
@ValidationRule(
    value = "!has(self.transform) || !self.name.contains('*')",
    message = SpecRules.TRANSFORM_NEEDS_ONE_NAME)
@ValidationRule(
    value = "!has(self.query) || !self.name.contains('*')",
    message = SpecRules.QUERY_NEEDS_ONE_NAME)
@ValidationRule(
    value =
        "!has(self.exclude) || size(self.exclude) == 0 || self.name.contains('*') || self.schema.contains('*')",
    message = SpecRules.EXCLUDE_NEEDS_WILDCARD)
@ValidationRule(
    value =
        "(!has(self.query) && !has(self.files) && !has(self.transform)) || !self.schema.contains('*')",
    message = SpecRules.ONE_SCHEMA_NEEDED)
public record TableSelector(
    @JsonPropertyDescription(
            "The source schema, or a pattern in which * matches any text. Patterns skip system schemas.")
        @Required
        @Size(min = 1, max = 128)
        String schema,
    @JsonPropertyDescription(
            "A table or view, or a pattern in which * matches any text. Patterns match tables only.")
        @Required
        @Size(min = 1, max = 128)
        String name,
    @JsonPropertyDescription(
            "Names or patterns that the wildcard leaves out. If schema is a pattern, they may also be schema.table.")
        @Size(max = 1000)
        List<String> exclude,
    @JsonPropertyDescription(
            "A SELECT in the source's SQL, whose result is copied in place of a table. Then schema and name only give the result its name.")
        @Size(min = 1, max = 65536)
        @Nullable String query,
    @JsonPropertyDescription(
            "The table's name in the target. Default: its name in the source, as target.names spells it.")
        @Size(min = 1, max = 128)
        @Nullable String targetName,
    @JsonPropertyDescription(
            "The target schema of this entry's tables. It overrides target.schema.")
        @Size(min = 1, max = 128)
        @Nullable String targetSchema,
    @JsonPropertyDescription("A condition in the source's SQL. Only rows that meet it are copied.")
        @Size(min = 1, max = 16384)
        @Nullable String where,
    @JsonPropertyDescription(
            "Settings for single columns. With a wildcard, each entry applies to the tables that have that column.")
        @Size(max = 128)
        List<ColumnSpec> columns,
    @JsonPropertyDescription(
            "The columns, by their names in the source, that identify a row, for Upsert and for tableferry verify. Default: the primary key.")
        @Size(max = 32)
        List<String> keys,
    @JsonPropertyDescription(
            "How the table is split into partitions that are copied in parallel. Settings that you leave out are chosen automatically.")
        @Nullable Partitioning partitioning,
    @JsonPropertyDescription(
            "If the source is a folder or a container, the files that hold the rows. Then schema and name only give the table its name. If name is a pattern, each file becomes a table with the name of that file.")
        @Nullable FilesSpec files,
    @JsonPropertyDescription(
            "For Synapse, how a table that is created is distributed. Default: RoundRobin.")
        @Nullable Distribution distribution,
    @JsonPropertyDescription(
            "For Synapse, how a table that is created is stored. Default: Columnstore, or Heap if it has a (max) column.")
        @Nullable TableIndex index,
    @JsonPropertyDescription(
            "For Synapse and Fabric, a SELECT that reads the verified rows under the table name staged. Its result is published.")
        @Size(min = 1, max = 65536)
        @Nullable String transform,
    @JsonPropertyDescription("Copies only the rows that are new or changed since the last run.")
        @Nullable Incremental incremental,
    @JsonPropertyDescription(
            "Under sync, set this to a value that was never used before to load the table again, while the other tables stay in sync.")
        @Size(min = 1, max = 128)
        @Nullable String reload) {

  public TableSelector {
    exclude = requireNonNullElse(exclude, List.of());
    columns = requireNonNullElse(columns, List.of());
    keys = requireNonNullElse(keys, List.of());
  }

  public boolean hasWildcard() {
    return name.contains("*") || hasSchemaWildcard();
  }

  public boolean hasSchemaWildcard() {
    return schema.contains("*");
  }
}
