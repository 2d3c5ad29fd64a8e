package io.tableferry.worker.model;

/**
 * The offset in the source's log after which a sync needs a table's changes.
 *
 * @param capture the state of the source's CDC at that offset, in the engine's own format. {@code
 *     ChangeCapture.gaps} uses it to find gaps that the position does not show.
 */
public record StartOffset(LogPosition position, String capture) {}
