package io.tableferry.worker.model;

import java.util.List;

/**
 * A primary key, unique key or B-tree index. Expression and partial indexes are not described.
 *
 * @param included the columns of its INCLUDE clause
 * @param nullsDistinct whether a unique index allows any number of rows with a NULL
 */
public record Index(
    String name,
    Kind kind,
    List<Part> parts,
    List<String> included,
    boolean nullsDistinct,
    boolean clustered) {

  public enum Kind {
    PrimaryKey,
    UniqueKey,
    UniqueIndex,
    Plain
  }

  public record Part(String column, boolean descending) {}

  public List<String> columns() {
    return parts.stream().map(Part::column).toList();
  }

  public boolean unique() {
    return kind != Kind.Plain;
  }

  public boolean constraint() {
    return kind == Kind.PrimaryKey || kind == Kind.UniqueKey;
  }

  public Index named(String otherName) {
    return new Index(otherName, kind, parts, included, nullsDistinct, clustered);
  }
}
