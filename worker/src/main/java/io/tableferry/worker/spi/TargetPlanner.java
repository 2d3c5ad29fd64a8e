package io.tableferry.worker.spi;

import io.tableferry.api.TableSelector;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.FileList;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The part of planning that only the target can do. It changes no table. */
public interface TargetPlanner {
  Profile profile();

  /**
   * What kind of target this is, as far as planning and sync must know.
   *
   * @param loading how rows get in, in a few words for a plan that has no {@code LoadSpec}
   */
  record Profile(String loading, Storage storage) {}

  /** How a target keeps its rows. */
  enum Storage {
    /** Rows can be updated, and a small transaction is cheap. */
    ROWS,
    /** Rows can be updated, but every statement takes seconds. */
    COLUMNS,
    /** Rows cannot be updated, and tables cannot have keys. */
    IMMUTABLE
  }

  /** Present if the target can read a source's files itself. */
  default Optional<InPlaceLoader> inPlaceLoader() {
    return Optional.empty();
  }

  /** Loads a source's files where they are, so that no worker reads their rows. */
  interface InPlaceLoader {
    /** Why these files cannot be loaded in place; empty if they can. */
    Optional<String> problem(FileList files, ColumnMapping mapping);
  }

  /** Present if the target may stage rows as files. */
  default Optional<StagingCheck> stagingCheck() {
    return Optional.empty();
  }

  /** Fails unless the storage in which rows are staged can be used. */
  interface StagingCheck {
    void run(boolean mayWrite);
  }

  /** What is worth knowing about this target as a whole before tables are copied into it. */
  default List<String> warnings() {
    return List.of();
  }

  /** One message for each reason why a table with these names and columns cannot be created. */
  List<String> problemsWithCreating(TableName table, List<Column> columns);

  /**
   * Adds to a table's plan what only this target can decide. It changes nothing in the target, and
   * throws if the plan cannot be carried out.
   *
   * @param notes takes what is worth knowing about the table
   */
  default TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    return plan;
  }

  /**
   * The DDL that a run would execute to create a plan's table, written with the table's final name;
   * or to alter it if it is there. It changes nothing.
   */
  List<String> statementsFor(TablePlan plan);

  /** How many tables, indexes and constraints one transaction can lock. */
  default long lockBudget() {
    return Long.MAX_VALUE;
  }
}
