package io.tableferry.worker.model;

/**
 * A SELECT over the verified rows. Its result is published instead of those rows.
 *
 * @param result maps the SELECT's columns to the target table's
 */
public record Transform(String sql, ColumnMapping result) {}
