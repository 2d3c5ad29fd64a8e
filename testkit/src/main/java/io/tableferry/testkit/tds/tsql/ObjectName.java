package io.tableferry.testkit.tds.tsql;

/** The two-part name of a table, a view or another object. */
public record ObjectName(String schema, String name) {
  /** Parses a name that was given as a string, such as the argument of OBJECT_ID or sp_rename. */
  public static ObjectName parse(String text) {
    Tokens tokens = new Tokens(text);
    ObjectName name = tokens.objectName();
    tokens.expectStatementEnd();
    return name;
  }

  boolean isTemporary() {
    return name.startsWith("#");
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
