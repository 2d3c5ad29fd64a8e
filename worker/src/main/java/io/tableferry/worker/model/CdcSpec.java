package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a copy needs to be kept in sync once it is published.
 *
 * @param key the source's columns that tell one row from another
 * @param reload the table's reload setting when the copy began; empty if it had none
 * @param from taken before any row was read; null until the plan step has prepared the source
 * @param witnesses from before the bookmark, if the source needs any
 */
public record CdcSpec(
    List<String> key,
    String reload,
    @Nullable StartOffset from,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable SentinelKeys witnesses) {}
