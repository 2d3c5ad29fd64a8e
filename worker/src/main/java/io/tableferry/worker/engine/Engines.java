package io.tableferry.worker.engine;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.contract.Migration;
import io.tableferry.worker.engine.db2.Db2Dialect;
import io.tableferry.worker.engine.db2.Db2Source;
import io.tableferry.worker.engine.db2.Db2Types;
import io.tableferry.worker.engine.fabric.FabricDialect;
import io.tableferry.worker.engine.fabric.FabricTarget;
import io.tableferry.worker.engine.files.FileSource;
import io.tableferry.worker.engine.files.LakeTarget;
import io.tableferry.worker.engine.postgres.PostgresDialect;
import io.tableferry.worker.engine.postgres.PostgresSource;
import io.tableferry.worker.engine.postgres.PostgresTarget;
import io.tableferry.worker.engine.postgres.PostgresTypes;
import io.tableferry.worker.engine.sqlserver.SqlServerSource;
import io.tableferry.worker.engine.sqlserver.SqlServerTarget;
import io.tableferry.worker.engine.synapse.SynapseDialect;
import io.tableferry.worker.engine.synapse.SynapseTarget;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.tsql.TSqlDialect;
import io.tableferry.worker.support.tsql.TSqlTypes;

/** Opens the engine that a connection names. */
public final class Engines {
  private Engines() {}

  public static Source source(Migration migration, Secrets secrets) {
    ConnectionSpec connection = migration.source();
    return switch (connection.type()) {
      case AzureBlob, Directory -> new FileSource(connection, secrets);
      case Db2 -> new Db2Source(connection, secrets);
      case PostgreSQL -> new PostgresSource(connection, secrets);
      case SqlServer -> new SqlServerSource(connection, secrets);
      default -> throw new IllegalArgumentException(connection.type() + " is no source");
    };
  }

  public static Target target(Migration migration, Secrets secrets) {
    ConnectionSpec connection = migration.target();
    String ledgerSchema = migration.spec().target().ledgerSchema();
    return switch (connection.type()) {
      case PostgreSQL -> new PostgresTarget(connection, secrets, ledgerSchema);
      case SqlServer -> new SqlServerTarget(connection, secrets, ledgerSchema);
      case AzureBlob, Directory -> new LakeTarget(migration, secrets);
      case Synapse -> new SynapseTarget(migration, secrets);
      case Fabric -> new FabricTarget(migration, secrets);
      default -> throw new IllegalArgumentException(connection.type() + " is no target");
    };
  }

  /** Logs in to a database, or lists a name that is not there in a store of files. */
  public static void reach(ConnectionSpec connection, Secrets secrets) {
    if (connection.type().holdsFiles()) {
      FileStore.open(connection, secrets).list("tableferry-probe");
      return;
    }
    Dialect dialect =
        switch (connection.type()) {
          case Db2 -> new Db2Dialect();
          case PostgreSQL -> new PostgresDialect(true);
          case SqlServer -> new TSqlDialect();
          case Synapse -> new SynapseDialect();
          case Fabric -> new FabricDialect();
          default -> throw new IllegalArgumentException(connection.type() + " is no database");
        };
    try (Session session = new Session(connection, secrets, dialect)) {
      session.call(open -> open);
    }
  }

  /** The types of an engine that can be a source. */
  public static TypeTable types(ConnectionType engine) {
    return switch (engine) {
      case Db2 -> Db2Types.TABLE;
      case PostgreSQL -> PostgresTypes.TABLE;
      case SqlServer -> TSqlTypes.TABLE;
      default -> throw new IllegalArgumentException(engine + " is no source");
    };
  }
}
