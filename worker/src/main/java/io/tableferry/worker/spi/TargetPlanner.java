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
   * What planning and sync must know about this kind of target.
   *
   * @param loading how rows are loaded, in a few words; shown for a plan without a {@code LoadSpec}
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

  /** Throws unless the staging storage can be used. */
  interface StagingCheck {
    void run(boolean mayWrite);
  }

  /** Warnings about this target as a whole, which the plan shows to the user. */
  default List<String> warnings() {
    return List.of();
  }

  /** One message for each reason why a table with these names and columns cannot be created. */
  List<String> problemsWithCreating(TableName table, List<Column> columns);

  /**
   * Adds to a table's plan what only this target can decide. It changes nothing in the target, and
   * throws if the plan cannot be carried out.
   *
   * @param notes receives notes about the table for the user
   */
  default TablePlan complete(TablePlan plan, TableSelector selector, Consumer<String> notes) {
    return plan;
  }

  /** The DDL that a run would execute to create or alter the table, shown with its final name. */
  List<String> statementsFor(TablePlan plan);

  /** Present if the database has a maximum size, and this user can read it. */
  default Optional<SpaceLimit> spaceLimit() {
    return Optional.empty();
  }

  /** Present if the work of several small tables can share one transaction, and its requests. */
  default Optional<Lockstep.Runner> lockstep() {
    return Optional.empty();
  }

  /** How many tables, indexes and constraints one transaction can lock. */
  default long lockBudget() {
    return Long.MAX_VALUE;
  }
}
