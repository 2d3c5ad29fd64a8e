package io.tableferry.worker.model;

/**
 * The offset after which a table's changes are needed.
 *
 * @param capture the state of the source's CDC at that offset, in the engine's own format. {@code
 *     ChangeCapture.gaps} uses it to find gaps that the position does not show.
 */
public record StartOffset(LogPosition position, String capture) {}
