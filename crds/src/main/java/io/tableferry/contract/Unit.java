package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;

/** One large table, or several small ones, that share a Copy step and a Publish step. */
public record Unit(
    @JsonPropertyDescription("The unit's position in the plan, from 0.") int number,
    @JsonPropertyDescription("The name of the unit's first table, and how many more tables it has.")
        String label,
    @JsonPropertyDescription("How many tables the unit has.") int tables,
    @JsonPropertyDescription("How many partitions its tables have in all.") int partitions,
    @JsonPropertyDescription(
            "How many indexes its copy step has. Index i copies every partition p with p mod indexes = i.")
        int indexes,
    @JsonPropertyDescription("The source's estimate of its rows.") long estimatedRows,
    @JsonPropertyDescription(
            "Whether a hold step keeps a snapshot of the source open for its copy step.")
        boolean held,
    @JsonPropertyDescription(
            "How many indexes its verify step has; 0 if its publish step verifies alone.")
        int verifiers) {

  public Unit(
      int number, String label, int tables, int partitions, int indexes, long estimatedRows) {
    this(number, label, tables, partitions, indexes, estimatedRows, false, 0);
  }

  public Unit withHold() {
    return new Unit(number, label, tables, partitions, indexes, estimatedRows, true, verifiers);
  }

  public Unit withVerifiers(int count) {
    return new Unit(number, label, tables, partitions, indexes, estimatedRows, held, count);
  }

  /** How many partitions the Copy task with this index copies. */
  public int partitionsOf(int index) {
    return (partitions - index + indexes - 1) / indexes;
  }
}
