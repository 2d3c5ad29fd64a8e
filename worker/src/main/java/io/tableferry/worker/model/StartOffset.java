package io.tableferry.worker.model;

/**
 * From where a table's changes are wanted.
 *
 * @param capture how the source stood, in its own form, by which {@code Capture.gaps} finds a gap
 *     that no position shows. It is only ever passed back, never compared.
 */
public record StartOffset(LogPosition position, String capture) {}
