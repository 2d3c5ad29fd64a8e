package io.tableferry.worker.model;

/**
 * The scheduled run that a copy belongs to.
 *
 * @param at the scheduled time, as an ISO instant
 * @param definition the hash of the table's settings, from {@link LedgerKeys#ofCopy}
 */
public record ScheduledRun(String at, String definition) {}
