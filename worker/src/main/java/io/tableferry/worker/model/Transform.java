package io.tableferry.worker.model;

/**
 * A SELECT over the verified rows, whose result is published in their place.
 *
 * @param result pairs the SELECT's columns with the target table's
 */
public record Transform(String sql, ColumnMapping result) {}
