package io.tableferry.testkit.tds.tsql;

import java.util.Map;
import java.util.Set;

/**
 * A user's permissions and roles in a database. Every user may read, and CONTROL includes every
 * permission.
 */
public record Account(Set<String> permissions) {
  public static final String CONTROL = "CONTROL";

  /** Marks a login that has no user of its own, because it comes in through an Entra group. */
  public static final String GROUP_MEMBER = "member of an Entra group";

  /** What a role or a permission includes. ALTER is on schemas and their objects. */
  private static final Map<String, Set<String>> INCLUDED =
      Map.of(
          "db_ddladmin",
              Set.of("CREATE TABLE", "CREATE SCHEMA", "ALTER", "REFERENCES", "ALTER ANY DATASPACE"),
          "db_datawriter", Set.of("INSERT", "UPDATE", "DELETE"),
          "ALTER ANY DATABASE", Set.of("CREATE ANY DATABASE"));

  public boolean may(String permission) {
    return permission.equals("SELECT")
        || permissions.contains(CONTROL)
        || permissions.contains(permission)
        || permissions.stream()
            .anyMatch(held -> INCLUDED.getOrDefault(held, Set.of()).contains(permission));
  }

  boolean hasOwnUser() {
    return !permissions.contains(GROUP_MEMBER);
  }
}
