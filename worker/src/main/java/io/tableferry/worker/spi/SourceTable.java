package io.tableferry.worker.spi;

import com.google.common.collect.Sets;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.rows.Column;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A relation's shape.
 *
 * @param unsupported the declared type of each column that is not among the columns, by name
 * @param generated the columns whose values the source makes by itself: computed ones and row
 *     versions
 * @param indexes those on plain columns and on all rows, the primary key first
 */
public record SourceTable(
    List<Column> columns,
    Map<String, String> unsupported,
    Set<String> generated,
    List<Index> indexes) {

  /** An ordered index, or a key. */
  public record Index(String name, List<String> columns, boolean primary, boolean unique) {

    /** From one entry for each column of each index, in order. */
    public static List<Index> joined(List<Index> parts) {
      Map<String, Index> byName = new LinkedHashMap<>();
      for (Index part : parts) {
        byName.merge(
            part.name(),
            part,
            (start, next) ->
                new Index(
                    start.name,
                    Stream.concat(start.columns.stream(), next.columns.stream()).toList(),
                    start.primary,
                    start.unique));
      }
      return List.copyOf(byName.values());
    }
  }

  /** A query's shape, which has no keys. */
  public static SourceTable ofColumns(List<Column> columns, Map<String, String> unsupported) {
    return new SourceTable(columns, unsupported, Set.of(), List.of());
  }

  /**
   * With columns replaced or added. What was true of a replaced column's values no longer is.
   *
   * @param order of the columns' names; others come last
   */
  public SourceTable withComputed(SourceTable computed, List<String> order) {
    Set<String> replaced = new HashSet<>(computed.unsupported.keySet());
    computed.columns.forEach(column -> replaced.add(column.name()));
    Map<String, String> stillUnsupported = new LinkedHashMap<>(unsupported);
    stillUnsupported.keySet().removeAll(replaced);
    stillUnsupported.putAll(computed.unsupported);
    return new SourceTable(
        Stream.concat(
                columns.stream().filter(column -> !replaced.contains(column.name())),
                computed.columns.stream())
            .sorted(
                Comparator.comparingInt(
                    column ->
                        order.contains(column.name())
                            ? order.indexOf(column.name())
                            : order.size()))
            .toList(),
        stillUnsupported,
        Set.copyOf(Sets.difference(generated, replaced)),
        indexes.stream().filter(index -> Collections.disjoint(index.columns(), replaced)).toList());
  }

  public List<String> primaryKey() {
    return indexes.stream()
        .filter(Index::primary)
        .map(Index::columns)
        .findFirst()
        .orElse(List.of());
  }

  /** Changes if any column does. */
  public String hash() {
    return LedgerKeys.hash(List.of(LedgerJson.write(columns), LedgerJson.write(unsupported)));
  }
}
