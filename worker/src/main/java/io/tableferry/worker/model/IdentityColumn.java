package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * An identity column of a created table.
 *
 * @param name the name of its sequence; empty if the engine has no named sequences
 * @param next the source's next value at planning. The publish advances it.
 * @param always whether it is GENERATED ALWAYS, so an INSERT must ask to supply its own value
 * @param serial true if it is a sequence and a default, as in the source; otherwise null
 * @param options null if the sequence starts at {@code next}, and has the target's own limits
 */
public record IdentityColumn(
    String name,
    String column,
    BigInteger next,
    long step,
    boolean always,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean serial,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable SequenceOptions options) {}
