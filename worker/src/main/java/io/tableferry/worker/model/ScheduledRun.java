package io.tableferry.worker.model;

/**
 * The turn of a schedule that a copy is for.
 *
 * @param at the scheduled time, as an ISO instant
 * @param definition the copy's identity, less that time
 */
public record ScheduledRun(String at, String definition) {}
