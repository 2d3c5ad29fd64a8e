package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A partitioned table of PostgreSQL, or one of its partitions. It has nothing to do with the {@link
 * Partitions} in which a copy reads a table.
 *
 * @param bound a FOR VALUES clause, or DEFAULT; empty for the table itself
 * @param key null unless it is partitioned
 * @param indexes the names of its indexes, by the name of the whole table's index
 */
public record TablePartition(
    TableName name,
    String bound,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Key key,
    Map<String, String> indexes,
    List<TablePartition> partitions) {

  /** The kind of the part that has this record, or a {@link PartitionScheme}, as JSON. */
  public static final String KIND = "partitioning";

  public static final String DEFAULT = "DEFAULT";

  /**
   * How the rows are divided.
   *
   * @param parts one column or expression each
   * @param collation the database's default collation if it orders the ranges, or else empty
   */
  public record Key(Method method, List<String> parts, String collation) {}

  public enum Method {
    RANGE,
    LIST,
    HASH
  }

  public static TablePartition of(TablePart part) {
    return LedgerJson.read(part.text(), TablePartition.class);
  }

  /** The partitions with which a plan creates its table. Only for a target that has such. */
  public static Optional<TablePartition> of(TablePlan plan) {
    return Stream.ofNullable(plan.creation())
        .flatMap(creation -> creation.partsOf(KIND).stream())
        .findFirst()
        .map(TablePartition::of);
  }

  /** Whether a plan creates a partitioned table, in any target. */
  public static boolean isCreatedBy(TablePlan plan) {
    return plan.parts().stream().anyMatch(part -> part.kind().equals(KIND));
  }

  public TablePart asPart() {
    return new TablePart(KIND, "", LedgerJson.write(this));
  }

  /** This one and all partitions below it, parents first. */
  public Stream<TablePartition> all() {
    return Stream.concat(Stream.of(this), partitions.stream().flatMap(TablePartition::all));
  }

  public Optional<TablePartition> withBound(String wanted) {
    return partitions.stream().filter(each -> each.bound.equals(wanted)).findFirst();
  }

  /** Whether it could have a DEFAULT partition, and has none. */
  public boolean lacksDefault() {
    return key != null && key.method() != Method.HASH && withBound(DEFAULT).isEmpty();
  }

  /** A DEFAULT partition for this one. */
  public TablePartition newDefault() {
    return new TablePartition(
        new TableName(name.schema(), name.name() + "_default"), DEFAULT, null, Map.of(), List.of());
  }
}
