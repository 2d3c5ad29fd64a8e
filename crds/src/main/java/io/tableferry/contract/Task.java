package io.tableferry.contract;

/**
 * The part of a step that one worker does.
 *
 * @param index the task's number within a Copy or Verify step; 0 for the other steps
 */
public record Task(Migration migration, Step step, int index) {}
