package io.tableferry.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.IntOrString;
import org.jspecify.annotations.Nullable;

/** How a table is split: into about equal numbers of rows, or with bounds into equal ranges. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
    value = "has(self.column) || (!has(self.lowerBound) && !has(self.upperBound))",
    message = SpecRules.BOUNDS_NEED_COLUMN)
@ValidationRule(
    value =
        "!has(self.inRangeOnly) || !self.inRangeOnly || (has(self.lowerBound) && has(self.upperBound))",
    message = SpecRules.IN_RANGE_ONLY_NEEDS_BOUNDS)
public record Partitioning(
    @JsonPropertyDescription(
            "The column to partition by. With bounds, it must be a number, a date or a timestamp. Default: the cheapest method that gives even partitions.")
        @Size(min = 1, max = 128)
        @Nullable String column,
    @JsonPropertyDescription(
            "The number of partitions; parallelism sets how many are copied at once. Default: chosen from the table's size.")
        @Min(1)
        @Max(Partitioning.MAX_COUNT)
        @Nullable Integer count,
    @JsonPropertyDescription(
            "Where the first range starts: a whole number, or a decimal, date or timestamp in quotes. With either bound the ranges have equal widths, not equal rows. Default: the column's minimum.")
        @SchemaFrom(type = IntOrString.class)
        @Nullable String lowerBound,
    @JsonPropertyDescription("Where the last range ends, inclusive. Default: the column's maximum.")
        @SchemaFrom(type = IntOrString.class)
        @Nullable String upperBound,
    @JsonPropertyDescription(
            "If true, rows outside the bounds and rows whose partition column is NULL are not copied. Default: false, which copies every row.")
        boolean inRangeOnly) {

  public static final int MAX_COUNT = 10_000;
  public static final Partitioning AUTOMATIC = new Partitioning(null, null, null, null, false);
}
