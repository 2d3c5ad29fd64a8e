package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.Alteration;
import io.tableferry.worker.model.MergeSpec;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Lockstep;
import io.tableferry.worker.spi.SessionTag;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.TargetCatalog;
import io.tableferry.worker.spi.TargetPlanner;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Pipeline;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.ledger.LedgerDdl;
import io.tableferry.worker.support.jdbc.ledger.LedgerDialect;
import io.tableferry.worker.support.jdbc.ledger.SqlLedger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The base of all SQL targets, whether they are loaded directly or through staged files. */
public abstract class JdbcTarget implements Target, TargetCatalog, TargetPlanner, LedgerDdl {
  protected final Session session;
  protected final Dialect dialect;
  protected final SqlLedger ledger;
  protected final String ledgerSchema;
  private final Set<String> knownSchemas = new HashSet<>();
  private @Nullable SessionTag tag;

  protected JdbcTarget(Session session, String ledgerSchema, LedgerDialect ledgerDialect) {
    this.session = session;
    this.dialect = session.dialect();
    this.ledgerSchema = ledgerSchema;
    this.ledger = new SqlLedger(session, this, ledgerSchema, ledgerDialect);
  }

  @Override
  public TargetCatalog catalog() {
    return this;
  }

  @Override
  public TargetPlanner planner() {
    return this;
  }

  @Override
  public final boolean exists(TableName table) {
    return idOf(table).isPresent();
  }

  protected abstract boolean schemaExists(String schema);

  protected abstract void tag(Session tagged, SessionTag newTag);

  /** The {@link SessionTag}s that identify workers' other sessions in the target, by session ID. */
  protected abstract Map<String, String> taggedSessions();

  /** Ends a session, if it still has this {@link SessionTag} and this login may end it. */
  protected abstract void endSession(String id, String itsTag);

  @Override
  public final SqlLedger ledger() {
    return ledger;
  }

  public final Session session() {
    return session;
  }

  public final String ledgerSchema() {
    return ledgerSchema;
  }

  @Override
  public void fence(SessionTag newTag) {
    tag(session, newTag);
    tag = newTag; // only now, since other tasks in lockstep set their tags meanwhile
    for (Map.Entry<String, String> other : taggedSessions().entrySet()) {
      if (newTag.supersedes(other.getValue())) {
        endSession(other.getKey(), other.getValue());
      }
    }
  }

  /** The tag for which {@link #taggedSessions} is called. */
  protected final SessionTag latestTag() {
    return requireNonNull(tag);
  }

  @Override
  public final Optional<Lockstep.Runner> lockstep() {
    return Pipeline.runnerOf(session)
        .map(
            runner ->
                tasks -> {
                  boolean committed = runner.commit(tasks);
                  if (!committed) {
                    knownSchemas.clear(); // the rollback may have removed a new schema
                  }
                  return committed;
                });
  }

  /** Opens another session with this worker's {@link SessionTag}. The caller closes it. */
  protected final Session taggedSibling() {
    Session sibling = session.sibling();
    if (tag != null) {
      tag(sibling, tag);
    }
    return sibling;
  }

  @Override
  public long count(TableName table) {
    return session.number("SELECT " + dialect.countAll() + " FROM " + ownRows(table));
  }

  /** The table's name for a FROM clause that excludes the rows of inheriting tables. */
  protected String ownRows(TableName table) {
    return dialect.quote(table);
  }

  @Override
  public void createIfMissing(TableName table, List<Column> columns, List<String> primaryKey) {
    requireSchema(table.schema());
    createUnless(() -> exists(table), () -> createTable(table, columns, primaryKey));
  }

  final void requireSchema(String schema) {
    if (!knownSchemas.contains(schema)) {
      Lockstep.alone(() -> createSchemaIfMissing(schema));
      knownSchemas.add(schema);
    }
  }

  protected void createSchemaIfMissing(String schema) {
    createUnless(() -> schemaExists(schema), () -> createSchema(schema));
  }

  protected String createSchema(String schema) {
    return "CREATE SCHEMA " + dialect.quote(schema);
  }

  @Override
  public List<String> statementsFor(TablePlan plan) {
    List<String> statements = new ArrayList<>();
    if (!plan.intoLiveTable()) {
      if (!schemaExists(plan.target().schema())) {
        statements.add(createSchema(plan.target().schema()));
      }
      statements.addAll(statementsToCreate(plan));
    }
    alterationOf(plan)
        .ifPresent(alteration -> statements.addAll(statementsToAlter(plan, alteration)));
    return statements;
  }

  public static Optional<Alteration> alterationOf(TablePlan plan) {
    return Optional.ofNullable(plan.merging()).map(MergeSpec::alteration);
  }

  public final List<String> statementsToAlter(TablePlan plan, Alteration alteration) {
    return alterer().orElseThrow().statements(plan.target(), alteration);
  }

  public final void requireAlterable(TablePlan plan, Alteration alteration) {
    List<String> problems = alterer().orElseThrow().problems(plan.target(), alteration);
    if (!problems.isEmpty()) {
      throw new MigrationException(Reason.SchemaChanged, problems.get(0));
    }
  }

  /** The DDL that creates a plan's table and its keys, written with the table's final name. */
  protected abstract List<String> statementsToCreate(TablePlan plan);

  protected String createTable(TableName table, List<Column> columns, List<String> primaryKey) {
    List<String> parts = new ArrayList<>();
    for (Column column : columns) {
      String nullity = column.nullable() ? " NULL" : " NOT NULL";
      parts.add(dialect.quote(column.name()) + " " + column.declaration() + nullity);
    }
    if (!primaryKey.isEmpty()) {
      parts.add("PRIMARY KEY (" + dialect.join(primaryKey, "%s", ", ") + ")");
    }
    return "CREATE TABLE " + dialect.quote(table) + " (" + String.join(", ", parts) + ")";
  }

  protected final void createUnless(BooleanSupplier there, Supplier<String> ddl) {
    runUnless(there, () -> session.execute(ddl.get()));
  }

  final void runUnless(BooleanSupplier there, Runnable create) {
    if (there.getAsBoolean()) {
      return;
    }
    try {
      create.run();
    } catch (MigrationException e) {
      if (e.reason().isTransient() || !there.getAsBoolean()) {
        throw e;
      }
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
