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
 * The columns and indexes of a source table, view or query.
 *
 * @param unsupported the columns that cannot be copied, by name, each with its declared type
 * @param generated the columns whose values the source makes: computed columns and row versions
 * @param indexes the indexes without expressions or filters, the primary key first
 */
public record SourceTable(
    List<Column> columns,
    Map<String, String> unsupported,
    Set<String> generated,
    List<Index> indexes) {

  /** An ordered index, or a key. */
  public record Index(String name, List<String> columns, boolean primary, boolean unique) {

    /** Builds whole indexes from catalog rows that each hold one index column, in order. */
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

  /** Describes a query's result, which has no keys. */
  public static SourceTable ofColumns(List<Column> columns, Map<String, String> unsupported) {
    return new SourceTable(columns, unsupported, Set.of(), List.of());
  }

  /**
   * Adds or replaces columns with those that the spec computes. Indexes on a replaced column are
   * left out, because they say nothing about its new values.
   *
   * @param order the column names in the wanted order; other columns come last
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

  /** A hash that changes if any column changes. */
  public String hash() {
    return LedgerKeys.hash(List.of(LedgerJson.write(columns), LedgerJson.write(unsupported)));
  }
}
