package io.tableferry.worker.expression;

/** The SQL in which an engine's catalog holds expressions. */
public enum SqlLanguage {
  POSTGRESQL,
  TSQL,
  /** Only read, never written. */
  DB2
}
