package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The part of a plan that keeps a table in sync by CDC after it is published.
 *
 * @param key the source columns that identify a row
 * @param reload the table's reload setting when the copy began; empty if there was none
 * @param from the source's log offset before any row was read; null until CDC has started
 * @param witnesses the {@link SentinelKeys} chosen before that offset, if the source needs any
 */
public record CdcSpec(
    List<String> key,
    String reload,
    @Nullable StartOffset from,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable SentinelKeys witnesses) {}
