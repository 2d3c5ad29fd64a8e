package io.tableferry.worker.support.jdbc.read;

/** The expression to select for one column, and the getter that reads its value. */
public record SelectedColumn(String expression, ResultSetReader.Getter getter) {}
