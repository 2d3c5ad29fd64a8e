package io.tableferry.resource;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;

/** The finished tasks (Job indexes) of a Copy step, recorded because pods may be deleted. */
public record CopiedIndexes(
    @JsonPropertyDescription("The Job's completed indexes, as ranges.") String indexes,
    @JsonPropertyDescription("The rows that those indexes copied.") long rows) {}
