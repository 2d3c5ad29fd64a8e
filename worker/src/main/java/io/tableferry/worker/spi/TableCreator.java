package io.tableferry.worker.spi;

import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.PartitionScheme;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** What planning must know to create tables with keys and sequences in a target. */
public interface TableCreator {
  /**
   * The privileges that this user lacks to create tables in a schema, such as "CREATE on schema x".
   * The schema need not exist yet.
   */
  default List<String> missingRights(String schema) {
    return List.of();
  }

  /** What a user should know before this login creates tables in a schema, if anything. */
  default Optional<String> warning(String schema) {
    return Optional.empty();
  }

  /**
   * Adapts a key column, so that values that differ in the source also differ in the target.
   *
   * @param mayNarrow whether to shorten a type that is too long for an index
   */
  default Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    return column.target();
  }

  /** Empty if the target enforces no keys. Its tables are then created without keys. */
  default Optional<KeyBuilder> keys() {
    return Optional.empty();
  }

  /** The language in which parts are written for this engine. Empty if it creates no parts. */
  default Optional<SqlLanguage> language() {
    return Optional.empty();
  }

  /** Adapts a planned part to this engine. Empty if the engine cannot have it. */
  default Optional<TablePart> fit(TablePart part) {
    return Optional.empty();
  }

  /**
   * The SQL for the target's collation that has this name in a like engine. Empty if there is none.
   *
   * @param rules how a user-defined collation compares; empty for a built-in one
   */
  default Optional<String> collation(String name, String rules) {
    return Optional.empty();
  }

  /** Puts a planned comment on a foreign key that has just been added. */
  default void commentOnForeignKey(TableName table, TablePart comment) {}

  /** Present if the target's partitions are tables, and its tables can inherit. */
  default Optional<TableTrees> trees() {
    return Optional.empty();
  }

  /** Why a table cannot be created on this partition scheme; empty if it can. */
  default Optional<String> problemWith(PartitionScheme scheme) {
    return Optional.of("the target has no partition schemes");
  }

  /** Empty if the target has no enums and domains. */
  default Optional<TargetUserTypes> userTypes() {
    return Optional.empty();
  }

  /** Empty if the target has no sequences, and no identity columns that a copy writes. */
  default Optional<TargetSequences> sequences() {
    return Optional.empty();
  }
}
