package io.tableferry.testkit.tds.tsql;

import java.util.Set;

/**
 * A user's permissions on a database. Every user may read, and CONTROL includes every permission.
 */
public record Account(Set<String> permissions) {
  public static final String CONTROL = "CONTROL";

  public boolean may(String permission) {
    return permission.equals("SELECT")
        || permissions.contains(CONTROL)
        || permissions.contains(permission);
  }
}
