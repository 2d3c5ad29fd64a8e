package io.tableferry.worker.engine.db2;

import io.tableferry.worker.support.jdbc.Session;

/** The three products named Db2. Each has a catalog of its own. */
enum Db2Platform {
  /** Linux, UNIX and Windows. */
  LUW,
  ZOS,
  IBM_I;

  /** An unknown product counts as LUW, so that the safety checks run on it and are not skipped. */
  static Db2Platform of(Session session) {
    String version =
        session.call(connection -> connection.getMetaData().getDatabaseProductVersion());
    return version.startsWith("DSN") ? ZOS : version.startsWith("QSQ") ? IBM_I : LUW;
  }
}
