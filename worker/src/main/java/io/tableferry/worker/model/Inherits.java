package io.tableferry.worker.model;

import java.util.List;

/** The part that makes a created table inherit from another. It has the parent's schema as text. */
public final class Inherits {
  public static final String KIND = "inheritance";

  private Inherits() {}

  public static TablePart from(TableName parent) {
    return new TablePart(KIND, parent.name(), parent.schema());
  }

  public static TableName parent(TablePart part) {
    return new TableName(part.text(), part.name());
  }

  public static List<TableName> parents(TablePlan plan) {
    return plan.creation() == null
        ? List.of()
        : plan.creation().partsOf(KIND).stream().map(Inherits::parent).toList();
  }
}
