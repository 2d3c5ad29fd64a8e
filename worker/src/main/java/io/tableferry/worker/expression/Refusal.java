package io.tableferry.worker.expression;

/** Ends a translation. The message is the reason, and never holds a constant's value. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String reason) {
    super(reason, null, false, false);
  }

  static Refusal syntax() {
    return new Refusal("it has syntax that Tableferry does not translate");
  }

  /** The reason for something that the target has too, but perhaps with another meaning. */
  static Refusal differs(String what) {
    return new Refusal(what + " may give another result in the target");
  }

  static void unless(boolean same, String what) {
    if (!same) {
      throw differs(what);
    }
  }
}
