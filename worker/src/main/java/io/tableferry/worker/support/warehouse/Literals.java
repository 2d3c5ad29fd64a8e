package io.tableferry.worker.support.warehouse;

/** Text in statements that take no parameters. */
public final class Literals {
  private Literals() {}

  public static String string(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
