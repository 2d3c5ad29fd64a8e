package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Settings for one column. By default a column is copied exactly, under its own name. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
    value =
        "!has(self.omit) || !self.omit || !(has(self.targetName) || has(self.targetType) || has(self.expression) || (has(self.allow) && size(self.allow) > 0))",
    message = SpecRules.OMIT_STANDS_ALONE)
public record ColumnSpec(
    @JsonPropertyDescription(
            "A column of the source. With expression, it may also be a new column.")
        @Required
        @Size(min = 1, max = 128)
        String name,
    @JsonPropertyDescription("The column's name in the target.") @Size(min = 1, max = 128)
        @Nullable String targetName,
    @JsonPropertyDescription("If true, the column is not copied.") boolean omit,
    @JsonPropertyDescription(
            "The column's type if the target table is created, in the target's SQL, such as decimal(20,6).")
        @Size(min = 1, max = 128)
        @Nullable String targetType,
    @JsonPropertyDescription("An expression in the source's SQL, whose value is copied instead.")
        @Size(min = 1, max = 4096)
        @Nullable String expression,
    @JsonPropertyDescription(
            "What may be done to a value that does not fit: Round, Truncate, DropOffset, ToNull. Each use is counted.")
        @Size(max = 4)
        List<Loss> allow) {

  public ColumnSpec {
    allow = requireNonNullElse(allow, List.of());
  }
}
