package io.tableferry.worker.engine.postgres;

import io.tableferry.worker.expression.SqlLanguage;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.TableCreator;
import io.tableferry.worker.spi.TableTrees;
import io.tableferry.worker.spi.TargetSequences;
import io.tableferry.worker.spi.TargetUserTypes;
import io.tableferry.worker.support.jdbc.Session;
import java.util.List;
import java.util.Optional;

/**
 * Decides the keys and sequences of new tables in PostgreSQL, and checks the right to create them.
 */
record PostgresCreator(Session session, Ledger ledger) implements TableCreator {

  @Override
  public List<String> missingRights(String schema) {
    return session.strings(
        """
        SELECT p || ' on schema ' || nspname FROM pg_namespace, unnest(ARRAY['USAGE', 'CREATE']) p
        WHERE nspname = ?::text AND NOT has_schema_privilege(oid, p)
        UNION ALL
        SELECT 'CREATE on database ' || current_database()
        WHERE NOT has_database_privilege(current_database(), 'CREATE')
          AND NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = ?::text)""",
        schema,
        schema);
  }

  /** A key column needs no change: the default collations never treat different texts as equal. */
  @Override
  public Column keyColumn(ColumnMapping.Pair column, boolean mayNarrow) {
    return column.target();
  }

  @Override
  public Optional<TargetUserTypes> userTypes() {
    return Optional.of(new PostgresUserTypes(session, ledger));
  }

  @Override
  public Optional<TargetSequences> sequences() {
    return Optional.of(new PostgresSequences(session, /* advances= */ true));
  }

  @Override
  public Optional<SqlLanguage> language() {
    return Optional.of(SqlLanguage.POSTGRESQL);
  }

  @Override
  public Optional<TablePart> fit(TablePart part) {
    return Optional.ofNullable(PostgresParts.of(session).get(part.kind()))
        .flatMap(ddl -> ddl.fit(part));
  }

  @Override
  public Optional<String> collation(String name, String rules) {
    return PostgresCollations.find(session, name, rules);
  }

  @Override
  public void commentOnForeignKey(TableName table, TablePart comment) {
    session.execute(new PostgresComments(session.dialect()).comment(table, comment));
  }

  @Override
  public Optional<TableTrees> trees() {
    return Optional.of(new PostgresTrees(session));
  }

  @Override
  public Optional<KeyBuilder> keys() {
    return Optional.of(new PostgresKeys(session));
  }
}
