package io.tableferry.testkit.tds.tsql;

/** What SET has changed in a session. */
final class Settings {
  boolean implicitTransactions;
  boolean abortOnError;
  boolean formatOnly;
  boolean snapshot;
  int lockTimeoutMillis = -1;

  /** The ID of the table for which IDENTITY_INSERT is ON, or 0. */
  int identityInsert;

  /** Other sessions read it. */
  volatile Expr contextInfo = Expr.constant(new byte[0], Peers.CONTEXT_INFO);
}
