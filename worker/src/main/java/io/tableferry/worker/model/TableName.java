package io.tableferry.worker.model;

/** A table's name as its catalog spells it, unquoted. */
public record TableName(String schema, String name) {

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
