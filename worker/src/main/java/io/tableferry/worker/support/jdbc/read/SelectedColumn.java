package io.tableferry.worker.support.jdbc.read;

/** What to select for one column, and how to take that from the result. */
public record SelectedColumn(String expression, ResultSetReader.Getter getter) {}
