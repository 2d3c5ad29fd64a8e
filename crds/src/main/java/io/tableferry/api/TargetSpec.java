package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where tables are published. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record TargetSpec(
    @JsonPropertyDescription("The name of a connection in the IntegrationRuntime.")
        @Required
        @Size(min = 1, max = 63)
        String connection,
    @JsonPropertyDescription("The schema to publish into. Default: each table's source schema.")
        @Size(min = 1, max = 128)
        @Nullable String schema,
    @JsonPropertyDescription(
            "Create (the default) needs the table to be absent or empty. Replace replaces all of its rows, Append adds to them, and Upsert updates those with the same key and adds the rest.")
        WriteMode mode,
    @JsonPropertyDescription(
            "If false, a table that does not exist is refused instead of created. Default: true.")
        Boolean createMissing,
    @JsonPropertyDescription(
            "EachTable (the default) publishes a table when it is verified. Together waits until all are.")
        PublishMode publish,
    @JsonPropertyDescription(
            "Statements in the target's SQL, run once for each runId, before any row is copied.")
        @Size(max = 100)
        List<String> preSql,
    @JsonPropertyDescription(
            "Statements in the target's SQL, run once for each runId, after the last table is published.")
        @Size(max = 100)
        List<String> postSql,
    @JsonPropertyDescription(
            "The schema of the target that holds the ledger, Tableferry's record of what was copied. Keep it the same for all migrations into one database. Default: tableferry.")
        @Size(min = 1, max = 63)
        String ledgerSchema,
    @JsonPropertyDescription(
            "How a warehouse is loaded: Auto (the default), BulkInsert, CopyInto, PolyBase or Ctas. The plan says what Auto chose, and why.")
        @Nullable LoadMethod method,
    @JsonPropertyDescription(
            "What a schedule or a sync does when a source table's columns change: Stall (the default), AddColumns, or Recreate the target table.")
        @Nullable SchemaChange onSchemaChange,
    @JsonPropertyDescription(
            "Losses of the target's own data that would otherwise stop the run. EmptySource lets a source with no rows empty the target's tables. ClearedColumns lets Replace clear the values of a column that the source does not have.")
        @Size(max = 2)
        @Nullable List<TargetLoss> allow,
    @JsonPropertyDescription(
            "How the names of schemas, tables, columns, keys, indexes and sequences are spelt in the target: Keep (the default), Lower (orderdate) or SnakeCase (order_date). Target names that the spec gives stay as typed.")
        @Nullable Names names) {

  public TargetSpec {
    mode = requireNonNullElse(mode, WriteMode.Create);
    createMissing = requireNonNullElse(createMissing, true);
    publish = requireNonNullElse(publish, PublishMode.EachTable);
    preSql = requireNonNullElse(preSql, List.of());
    postSql = requireNonNullElse(postSql, List.of());
    ledgerSchema = requireNonNullElse(ledgerSchema, "tableferry");
  }

  public boolean allows(TargetLoss loss) {
    return allow != null && allow.contains(loss);
  }

  public Names naming() {
    return requireNonNullElse(names, Names.Keep);
  }

  public LoadMethod loadMethod() {
    return requireNonNullElse(method, LoadMethod.Auto);
  }

  public SchemaChange schemaChange() {
    return requireNonNullElse(onSchemaChange, SchemaChange.Stall);
  }
}
