package io.tableferry.worker.model;

import java.math.BigInteger;

/**
 * An identity column of a created table.
 *
 * @param name the name of its sequence; empty if the engine has no named sequences
 * @param next the source's next value at planning. The publish advances it.
 * @param always whether it is GENERATED ALWAYS, so an INSERT must ask to supply its own value
 */
public record IdentityColumn(
    String name, String column, BigInteger next, long step, boolean always) {}
