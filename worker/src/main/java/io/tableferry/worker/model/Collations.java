package io.tableferry.worker.model;

import io.tableferry.worker.rows.Column;

/**
 * The {@link TablePart} for a column's collation. In a source's definition, its text is the
 * collation's name. In a plan, it is the column's type followed by its COLLATE clause.
 */
public final class Collations {
  public static final String KIND = "collations";

  /** A trait of a user-defined collation: how it compares. The target's must be the same. */
  public static final String RULES = "rules";

  private Collations() {}

  /** A column as CREATE TABLE declares it. */
  public static Column applied(Column column, CreateSpec creation) {
    return creation.partsOf(KIND).stream()
        .filter(part -> part.name().equals(column.name()))
        .findFirst()
        .map(part -> new Column(column.name(), column.type(), column.nullable(), part.text()))
        .orElse(column);
  }
}
