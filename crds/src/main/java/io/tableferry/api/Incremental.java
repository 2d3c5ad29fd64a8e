package io.tableferry.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import org.jspecify.annotations.Nullable;

/** How an incremental load finds a table's new and changed rows. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Incremental(
    @JsonPropertyDescription(
            "A column whose value rises whenever a row is inserted or changed. Deletes are not copied.")
        @Required
        @Size(min = 1, max = 128)
        String column,
    @JsonPropertyDescription(
            "How far before the last copied value (the watermark) each run starts, to catch rows that commit late: a time such as 15m, or a number for a numeric column.")
        @Size(max = 24)
        @Pattern("^([0-9]{1,18}|[0-9]{1,5}(h([0-9]{1,2}m)?([0-9]{1,2}s)?|m([0-9]{1,2}s)?|s))$")
        @Nullable String lookback) {}
