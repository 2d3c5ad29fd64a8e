package io.tableferry.testkit.tds.tsql;

import io.tableferry.testkit.tds.values.SqlError;

/** The forms of ALTER TABLE that disable or enable a trigger or a foreign key. */
final class Enforcement {
  private Enforcement() {}

  /** Adds a foreign key, and stores its PostgreSQL definition so that it can be enabled again. */
  static void addForeignKey(Backend backend, int table, int key, String definition) {
    backend.execute(
        "ALTER TABLE t%1$d ADD CONSTRAINT f%2$d %3$s; INSERT INTO foreign_key_definitions VALUES (%2$d, %4$s)"
            .formatted(table, key, definition, Catalog.literal(definition)));
  }

  /**
   * Runs the clause that disables or enables a trigger or foreign key, if one comes next. As on a
   * real server, its lock blocks even readers.
   */
  static boolean accept(Tokens tokens, Backend backend, int table) {
    String action =
        tokens.acceptAny(
            "DISABLE TRIGGER",
            "ENABLE TRIGGER",
            "NOCHECK CONSTRAINT",
            "CHECK CONSTRAINT",
            "WITH CHECK CHECK CONSTRAINT");
    if (action == null) {
      return false;
    }
    backend.execute("LOCK TABLE t" + table);
    boolean trigger = action.endsWith("TRIGGER");
    String name = tokens.name();
    if (action.startsWith("NOCHECK") && ColumnRules.disableCheck(backend, table, name)) {
      return true;
    }
    String id =
        backend
            .first(
                "SELECT object_id FROM sys.objects WHERE parent_object_id = %d AND type = '%s' AND name = %s"
                    .formatted(table, trigger ? "TR" : "F", Catalog.literal(name)))
            .orElseThrow(
                () ->
                    new SqlError(
                        trigger ? 4920 : 4917, "'" + name + "' does not exist on the table."));
    if (trigger) {
      backend.execute(
          action.startsWith("DISABLE")
              ? "INSERT INTO disabled_triggers VALUES (" + id + ") ON CONFLICT DO NOTHING"
              : "DELETE FROM disabled_triggers WHERE object_id = " + id);
    } else {
      switchForeignKey(
          backend, table, id, !action.startsWith("NOCHECK"), action.startsWith("WITH CHECK"));
    }
    return true;
  }

  private static void switchForeignKey(
      Backend backend, int table, String id, boolean on, boolean validated) {
    backend.execute("ALTER TABLE t" + table + " DROP CONSTRAINT IF EXISTS f" + id);
    if (on) {
      String definition =
          backend
              .first("SELECT definition FROM foreign_key_definitions WHERE object_id = " + id)
              .orElseThrow();
      backend.execute(
          "ALTER TABLE t"
              + table
              + " ADD CONSTRAINT f"
              + id
              + " "
              + definition
              + (validated ? "" : " NOT VALID"));
    }
    backend.execute(
        "UPDATE sys.foreign_keys SET is_disabled = %d, is_not_trusted = %s WHERE object_id = %s"
            .formatted(on ? 0 : 1, validated ? "0" : on ? "is_not_trusted" : "1", id));
  }
}
