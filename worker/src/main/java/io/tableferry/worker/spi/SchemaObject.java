package io.tableferry.worker.spi;

/**
 * An object of a schema that is not a table, nor a part of one.
 *
 * @param kind in the plural, such as "views". Engines use the same word for the same kind.
 * @param name in PostgreSQL, a routine's name ends with its argument types in parentheses
 */
public record SchemaObject(String schema, String kind, String name) {
  public static final String SEQUENCES = "sequences";
}
