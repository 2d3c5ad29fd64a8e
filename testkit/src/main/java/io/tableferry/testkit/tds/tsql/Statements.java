package io.tableferry.testkit.tds.tsql;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Every statement that all personalities know, by its first words. */
public final class Statements {
  public static final Map<String, Handler> COMMON =
      Map.ofEntries(
          entry("SELECT", DataStatements::select),
          entry("WITH", Queries::with),
          entry("EXEC SP_DESCRIBE_FIRST_RESULT_SET", Queries::describe),
          entry("INSERT", DataStatements::insert),
          entry("INSERT BULK", DataStatements::insertBulk),
          entry("UPDATE", DataStatements::update),
          entry("DELETE", DataStatements::delete),
          entry("TRUNCATE TABLE", DataStatements::truncate),
          entry("CREATE TABLE", TableDefinition::create),
          entry("ALTER TABLE", TableDefinition::alter),
          entry("CREATE INDEX", index(false, null)),
          entry("CREATE CLUSTERED INDEX", index(false, "CLUSTERED")),
          entry("CREATE NONCLUSTERED INDEX", index(false, "NONCLUSTERED")),
          entry("CREATE UNIQUE INDEX", index(true, null)),
          entry("CREATE UNIQUE CLUSTERED INDEX", index(true, "CLUSTERED")),
          entry("CREATE UNIQUE NONCLUSTERED INDEX", index(true, "NONCLUSTERED")),
          entry("DBCC CHECKIDENT", Identities::reseed),
          entry("CREATE SCHEMA", ObjectStatements::createSchema),
          entry("CREATE PARTITION FUNCTION", Partitioning::createFunction),
          entry("CREATE PARTITION SCHEME", Partitioning::createScheme),
          entry("CREATE SEQUENCE", Sequences::create),
          entry("ALTER SEQUENCE", Sequences::alter),
          entry("CREATE VIEW", ObjectStatements::createView),
          entry("CREATE TRIGGER", ObjectStatements::createTrigger),
          entry("CREATE FUNCTION", ObjectStatements::createFunction),
          entry("CREATE SECURITY POLICY", ObjectStatements::createSecurityPolicy),
          entry("DROP TABLE", (tokens, session) -> ObjectStatements.drop(tokens, session, "U")),
          entry("DROP SCHEMA", Schemas::drop),
          entry("DROP SEQUENCE", (tokens, session) -> ObjectStatements.drop(tokens, session, "SO")),
          entry("DROP INDEX", Indexes::drop),
          entry("DROP VIEW", (tokens, session) -> ObjectStatements.drop(tokens, session, "V")),
          entry("DROP TRIGGER", (tokens, session) -> ObjectStatements.drop(tokens, session, "TR")),
          entry("ALTER SCHEMA", ObjectStatements::transfer),
          entry("EXEC SP_ADDEXTENDEDPROPERTY", ExtendedProperties::add),
          entry("EXEC SP_RENAME", ObjectStatements::rename),
          entry("SET", SessionStatements::set),
          entry("KILL", SessionStatements::kill));

  private Statements() {}

  private static Map.Entry<String, Handler> entry(String words, Handler handler) {
    return Map.entry(words, handler);
  }

  private static Handler index(boolean unique, @Nullable String layout) {
    return (tokens, session) -> Indexes.create(tokens, session, unique, layout);
  }
}
