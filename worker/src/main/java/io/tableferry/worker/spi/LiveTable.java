package io.tableferry.worker.spi;

import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table that already exists in the target, and that applications may be using.
 *
 * @param columns the columns that can be written
 * @param unwritable the other columns by name, each with a message that says why
 * @param generated the unwritable columns whose values the target computes
 * @param required the columns that are NOT NULL and have no default
 * @param problems a message for each reason why rows cannot be published into the table
 * @param keepsColumns false if a publish replaces the whole table, its columns included
 */
public record LiveTable(
    List<Column> columns,
    Map<String, String> unwritable,
    Set<String> generated,
    Set<String> required,
    List<String> problems,
    Rules rules,
    boolean keepsColumns) {
  /** For a database table, which keeps its columns when rows are published into it. */
  public LiveTable(
      List<Column> columns,
      Map<String, String> unwritable,
      Set<String> generated,
      Set<String> required,
      List<String> problems,
      Rules rules) {
    this(columns, unwritable, generated, required, problems, rules, true);
  }

  /** The table's name for use in SQL, with ONLY if other tables inherit from it. */
  public String ownRows(String quotedName) {
    return rules.inherited() ? "ONLY " + quotedName : quotedName;
  }

  /** The names of the stored columns that are not among those written. */
  public List<String> unwritten(Collection<String> written) {
    return Stream.concat(columns.stream().map(Column::name), unwritable.keySet().stream())
        .filter(name -> !written.contains(name) && !generated.contains(name))
        .toList();
  }

  /** The table as it will be after the alteration. Unchanged if that is null. */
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
   * The keys, triggers and privileges that affect a change of the table's rows.
   *
   * @param insertOnly the columns that can be inserted but not updated: identities, and the
   *     distribution columns of a Synapse table
   * @param columnProblems by column name, problems that apply only if that column is written
   * @param denied the kinds of statement that this user has no privilege for
   * @param foreignKeys the enabled foreign keys from and to the table
   * @param locks how many locks of {@link TargetPlanner#lockBudget} a write of the table takes
   * @param inherited whether other tables inherit from this one. Their rows must not be touched.
   * @param partitionOf if the table is a partition, the whole table
   */
  public record Rules(
      List<String> primaryKey,
      Set<String> insertOnly,
      Map<String, String> columnProblems,
      Set<Change> denied,
      List<Trigger> triggers,
      List<ForeignKey> foreignKeys,
      int locks,
      boolean inherited,
      @Nullable TableName partitionOf) {
    /** For an engine without table inheritance. */
    public Rules(
        List<String> primaryKey,
        Set<String> insertOnly,
        Map<String, String> columnProblems,
        Set<Change> denied,
        List<Trigger> triggers,
        List<ForeignKey> foreignKeys,
        int locks) {
      this(
          primaryKey,
          insertOnly,
          columnProblems,
          denied,
          triggers,
          foreignKeys,
          locks,
          false,
          null);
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

  /** An enabled foreign key. It is trusted if the server has checked every row against it. */
  public record ForeignKey(
      TableName child,
      TableName parent,
      List<String> parentColumns,
      boolean trusted,
      Pause pause) {}

  /**
   * The SQL that disables a trigger or foreign key for a while, and enables it again.
   *
   * @param what its name in messages, such as "trigger audit"
   * @param restore the statements that enable it. They check a foreign key against all rows.
   * @param missingRight the privilege that this user lacks for these statements, if any
   * @param closedToReaders the tables that disabling locks against readers. Lock them first.
   */
  public record Pause(
      String what,
      String disable,
      List<String> restore,
      Optional<String> missingRight,
      List<TableName> closedToReaders) {}
}
