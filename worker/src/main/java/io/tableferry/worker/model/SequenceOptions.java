package io.tableferry.worker.model;

/**
 * How a source's sequence was declared. Only a target of the same engine uses these options.
 *
 * @param bits the size of its integer type
 * @param start the value to which RESTART returns, and not the next value
 */
public record SequenceOptions(int bits, long start, long min, long max, long cache) {}
