package io.tableferry.worker.model;

import java.util.List;

/**
 * The partition scheme of a table in SQL Server, with its partition function.
 *
 * @param type the type of the function's parameter
 * @param collation the parameter's collation; empty unless it is text
 * @param right whether the function is RANGE RIGHT
 * @param boundaries the boundary values as literals, in order
 * @param unaligned the names of the table's indexes that are not partitioned like the table
 */
public record PartitionScheme(
    String name,
    String function,
    String column,
    String type,
    String collation,
    boolean right,
    List<String> boundaries,
    List<String> unaligned) {

  public static PartitionScheme of(TablePart part) {
    return LedgerJson.read(part.text(), PartitionScheme.class);
  }

  public TablePart asPart() {
    return new TablePart(TablePartition.KIND, "", LedgerJson.write(this));
  }
}
