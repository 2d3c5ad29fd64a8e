package io.tableferry.worker.spi.cdc;

/**
 * Something of Tableferry's for which a source keeps its log, with no limit of its own.
 *
 * @param capture the name of the {@link ChangeCapture} that it belongs to
 * @param active whether a worker is connected to it
 * @param dropStatements the SQL that removes it, and what goes with it
 */
public record ReplicationSlot(
    String name, String capture, long retainedBytes, boolean active, String dropStatements) {}
