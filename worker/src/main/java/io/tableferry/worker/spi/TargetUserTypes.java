package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Optional;

/** A target's enums and domains. Only {@link #addLabels} changes anything. */
public interface TargetUserTypes {
  /** A type's name in SQL. The type need not exist. */
  String sql(TableName name);

  /** Whether a domain can have this expression. Its base type must be built in. */
  boolean accepts(String expression, String base);

  boolean hasCollation(TableName collation);

  /** Why the type can neither be created, nor be used as the target has it. Empty if it can. */
  Optional<String> objection(UserType wanted);

  /** How rows are written into an enum, or into an array of an enum or a domain. */
  Column column(String name, boolean nullable, String declaration);

  /** Whether the column's values may be or contain an enum's labels. It sends no statement. */
  boolean mayHoldLabels(Column column);

  /** Whether the latest failure was that a value breaks a domain's check or its NOT NULL. */
  boolean latestErrorIsOfDomain();

  /**
   * Adds the labels that the column's enum lacks, but only if Tableferry created that enum.
   *
   * @param labels all labels of the source's enum, in their order
   * @return the enum's name, if it was changed
   */
  Optional<TableName> addLabels(Column column, List<String> labels);
}
