package io.tableferry.worker.model;

/**
 * The scheduled run that a copy belongs to.
 *
 * @param at the scheduled time, as an ISO instant
 * @param definition the copy's identity without that time
 */
public record ScheduledRun(String at, String definition) {}
