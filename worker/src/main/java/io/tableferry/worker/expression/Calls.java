package io.tableferry.worker.expression;

import io.tableferry.worker.expression.Node.Kind;

/** What both writers need to know about a call of a function. */
final class Calls {
  private Calls() {}

  /** The function's name. The random UUIDs of two PostgreSQL extensions are built in since 13. */
  static String name(SqlLanguage language, Node call) {
    return language == SqlLanguage.POSTGRESQL
            && call.text().matches("(\\w+\\.)?(gen_random_uuid|uuid_generate_v4)")
        ? "gen_random_uuid"
        : call.text();
  }

  static Refusal unknown(String name) {
    return new Refusal("it calls the function " + name);
  }

  /** The {@code field FROM value} in a call of EXTRACT. */
  static Node extraction(Node call) {
    if (call.operands().size() != 1 || !call.operand(0).is(Kind.INFIX, "FROM")) {
      throw Refusal.syntax();
    }
    return call.operand(0);
  }
}
