package io.tableferry.worker.model;

import java.util.List;

/**
 * A key or an ordered index, on plain columns and all rows.
 *
 * @param included columns that it holds without ordering by them
 * @param nullsDistinct whether a unique one takes any number of rows with a NULL
 */
public record Index(
    String name,
    Kind kind,
    List<Part> parts,
    List<String> included,
    boolean nullsDistinct,
    boolean clustered) {

  /** The first two are constraints. */
  public enum Kind {
    PrimaryKey,
    UniqueKey,
    UniqueIndex,
    Plain
  }

  /** One column of the order. */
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
