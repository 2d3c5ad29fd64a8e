package io.tableferry.worker.model;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.tableferry.worker.rows.Column;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a source table so that each row is in exactly one partition. The cuts are the boundaries,
 * in ascending order. They may be values from rows, so no message may show them.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "method")
@JsonSubTypes({
  @JsonSubTypes.Type(Partitions.EqualWidths.class),
  @JsonSubTypes.Type(Partitions.Sampled.class),
  @JsonSubTypes.Type(Partitions.Own.class),
  @JsonSubTypes.Type(Partitions.ByFile.class)
})
public sealed interface Partitions {
  static Partitions wholeTable() {
    return new Sampled(List.of(), List.of(), null);
  }

  List<?> cuts();

  default int count() {
    return cuts().size() + 1;
  }

  /** The rows of one partition; null means the whole table. */
  @Nullable Slice range(int partition);

  /** How the table was split, as shown in the plan. */
  String method();

  /** The range that all partitions together must cover; null means the whole table. */
  default @Nullable KeyRange all() {
    return null;
  }

  /** The same rows as one partition. */
  default Partitions whole() {
    return wholeTable();
  }

  /** Whether the split is by row address, so that an update may move a row between ranges. */
  default boolean physical() {
    return false;
  }

  /** Both ends are included. */
  record Bounds(BigDecimal lower, BigDecimal upper) {}

  /** Ranges of equal width. There are fewer than {@code count} if the span has too few values. */
  static Partitions cut(Column column, Bounds span, int count, boolean inRangeOnly) {
    int scale = KeyAxis.of(column.type()).orElseThrow().cutScale();
    BigDecimal width = span.upper().subtract(span.lower()).add(BigDecimal.ONE.movePointLeft(scale));
    List<BigDecimal> cuts =
        IntStream.range(1, count)
            .mapToObj(
                index ->
                    width
                        .multiply(BigDecimal.valueOf(index))
                        .divide(BigDecimal.valueOf(count), scale, RoundingMode.FLOOR))
            .map(offset -> span.lower().add(offset).setScale(scale, RoundingMode.FLOOR))
            .filter(cut -> cut.compareTo(span.lower()) > 0 && cut.compareTo(span.upper()) <= 0)
            .distinct()
            .toList();
    return new EqualWidths(column, cuts, inRangeOnly ? span : null);
  }

  /**
   * Ranges on a {@link KeyAxis}. Without bounds, the first range also has the NULLs.
   *
   * @param bounds if set, rows outside the bounds are not copied
   */
  record EqualWidths(Column column, List<BigDecimal> cuts, @Nullable Bounds bounds)
      implements Partitions {
    @Override
    public @Nullable KeyRange range(int partition) {
      if (cuts.isEmpty()) {
        return all();
      }
      boolean first = partition == 0;
      boolean last = partition == cuts.size();
      BigDecimal lower = bounds == null ? null : bounds.lower();
      BigDecimal upper = bounds == null ? null : bounds.upper();
      return new KeyRange(
          column,
          first ? lower : cuts.get(partition - 1),
          last ? upper : cuts.get(partition),
          last,
          first && bounds == null);
    }

    @Override
    public @Nullable KeyRange all() {
      return bounds == null
          ? null
          : new KeyRange(column, bounds.lower(), bounds.upper(), true, false);
    }

    @Override
    public Partitions whole() {
      return new EqualWidths(column, List.of(), bounds);
    }

    @Override
    public String method() {
      return "equal widths of " + column.name();
    }
  }

  /**
   * Ranges between the keys of sampled rows. See {@link Slice.Values}.
   *
   * @param storage set if the key is the row address: identifies the table's data files
   */
  record Sampled(List<Column> key, List<List<@Nullable String>> cuts, @Nullable String storage)
      implements Partitions {
    @Override
    public @Nullable Slice range(int partition) {
      return cuts.isEmpty()
          ? null
          : new Slice.Values(
              key,
              partition == 0 ? List.of() : cuts.get(partition - 1),
              partition == cuts.size() ? List.of() : cuts.get(partition),
              storage);
    }

    @Override
    public boolean physical() {
      return storage != null;
    }

    @Override
    public String method() {
      return cuts.isEmpty()
          ? "whole"
          : physical()
              ? "physical ranges"
              : key.stream().map(Column::name).collect(joining(", ", "ranges of ", ""));
    }
  }

  /**
   * Groups of the source table's own partitions. {@code storage} changes if they are renumbered.
   */
  record Own(List<Integer> cuts, String storage) implements Partitions {
    @Override
    public Slice range(int partition) {
      return new Slice.Parts(
          partition == 0 ? null : cuts.get(partition - 1),
          partition == cuts.size() ? null : cuts.get(partition),
          storage);
    }

    @Override
    public String method() {
      return "the table's own partitions";
    }
  }

  /** Groups of the files, or row groups, in a {@link FileList}. */
  record ByFile(List<Integer> cuts) implements Partitions {
    @Override
    public Slice range(int partition) {
      return new Slice.Parts(
          partition == 0 ? null : cuts.get(partition - 1),
          partition == cuts.size() ? null : cuts.get(partition),
          "");
    }

    @Override
    public String method() {
      return "by file";
    }
  }
}
