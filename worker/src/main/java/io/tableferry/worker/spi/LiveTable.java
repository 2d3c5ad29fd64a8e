package io.tableferry.worker.spi;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A table that is already in the target.
 *
 * @param columns those that can be written
 * @param unwritable the other columns by name, each with a message that says why
 * @param generated those of the others whose values the target makes by itself
 * @param required the columns that refuse NULL and have no default
 * @param problems a message for each reason why rows cannot be published into the table
 * @param keepsColumns false if the publish leaves nothing of the table, which then gets the columns
 *     of a new one
 */
public record LiveTable(
    List<Column> columns,
    Map<String, String> unwritable,
    Set<String> generated,
    Set<String> required,
    List<String> problems,
    Rules rules,
    boolean keepsColumns) {
  /** A database's table, which is never replaced by another. */
  public LiveTable(
      List<Column> columns,
      Map<String, String> unwritable,
      Set<String> generated,
      Set<String> required,
      List<String> problems,
      Rules rules) {
    this(columns, unwritable, generated, required, problems, rules, true);
  }

  /** What a statement names to read or change this table's rows, and no other table's. */
  public String ownRows(String quotedName) {
    return rules.inherited() ? "ONLY " + quotedName : quotedName;
  }

  /** As it will be after an alteration, if there is one. */
  public LiveTable after(@Nullable Alteration alteration) {
    if (alteration == null) {
      return this;
    }
    Set<String> stillRequired = new LinkedHashSet<>(required);
    alteration.dropped().forEach(column -> stillRequired.remove(column.name()));
    return new LiveTable(
        alteration.appliedTo(columns),
        unwritable,
        generated,
        stillRequired,
        problems,
        rules,
        keepsColumns);
  }

  /**
   * What acts on a change of the table's rows, or forbids it.
   *
   * @param insertOnly the columns that an insert may give a value, and an update may not:
   *     identities, and those that distribute a pool's table
   * @param columnProblems by column name, the messages that apply only if that column is written
   * @param denied the changes that this user has no privilege for
   * @param foreignKeys the enabled ones, from the table and to it
   * @param locks how many of {@link TargetPlanner#lockBudget} it takes to write the table
   * @param inherited whether other tables inherit from it. Their rows are not its own.
   */
  public record Rules(
      List<String> primaryKey,
      Set<String> insertOnly,
      Map<String, String> columnProblems,
      Set<Change> denied,
      List<Trigger> triggers,
      List<ForeignKey> foreignKeys,
      int locks,
      boolean inherited) {
    /** For an engine without inheritance. */
    public Rules(
        List<String> primaryKey,
        Set<String> insertOnly,
        Map<String, String> columnProblems,
        Set<Change> denied,
        List<Trigger> triggers,
        List<ForeignKey> foreignKeys,
        int locks) {
      this(primaryKey, insertOnly, columnProblems, denied, triggers, foreignKeys, locks, false);
    }
  }

  /** A statement that changes rows, and the privilege of the same name. */
  public enum Change {
    INSERT,
    UPDATE,
    DELETE
  }

  /** An enabled trigger or rule. */
  public record Trigger(Set<Change> firesOn, Pause pause) {}

  /** The names are canonical. A key is trusted if the server has checked every row against it. */
  public record ForeignKey(
      TableName child,
      TableName parent,
      List<String> parentColumns,
      boolean trusted,
      Pause pause) {}

  /**
   * How something is held off within a transaction.
   *
   * @param what such as "trigger audit"
   * @param restore puts it back; a foreign key is checked against all rows
   * @param missingRight what this user would need for that, if it lacks anything
   * @param closedToReaders the tables that holding it off locks against readers, and that are to be
   *     locked so beforehand
   */
  public record Pause(
      String what,
      String holdOff,
      List<String> restore,
      Optional<String> missingRight,
      List<TableName> closedToReaders) {}
}
