package io.tableferry.worker.spi.cdc;

/**
 * A replication slot that Tableferry has created. The source keeps its log for the slot, by default
 * without limit.
 *
 * @param capture the name of the {@link ChangeCapture} that it belongs to
 * @param active whether a worker is connected to it
 * @param dropStatements the SQL that drops the slot and its publication
 */
public record ReplicationSlot(
    String name, String capture, long retainedBytes, boolean active, String dropStatements) {}
