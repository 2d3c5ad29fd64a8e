package io.tableferry.worker.model;

import java.math.BigInteger;

/**
 * The identity that a column of a created table gets.
 *
 * @param name of its sequence; empty where the engine has none
 * @param next what the source would have given out next, at planning. The publish moves it on.
 * @param always whether an INSERT must ask to give a value of its own
 */
public record IdentityColumn(
    String name, String column, BigInteger next, long step, boolean always) {}
