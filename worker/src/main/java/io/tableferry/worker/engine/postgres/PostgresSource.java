package io.tableferry.worker.engine.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Lineage;
import io.tableferry.worker.spi.Secrets;
import io.tableferry.worker.spi.Snapshots;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.SourceTable;
import io.tableferry.worker.spi.TargetInventory;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.spi.Watermarks;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.ReplicationSlots;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.SqlSyntax;
import io.tableferry.worker.support.jdbc.SqlText;
import io.tableferry.worker.support.jdbc.read.FromClause;
import io.tableferry.worker.support.jdbc.read.JdbcSource;
import io.tableferry.worker.support.jdbc.read.ResultColumn;
import io.tableferry.worker.support.jdbc.read.Slicing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.postgresql.Driver;

/** PostgreSQL as a source. Its sessions are read-only. */
public final class PostgresSource extends JdbcSource {
  private static final SqlSyntax SYNTAX =
      new SqlSyntax(
          Set.of(SqlSyntax.Feature.POSTGRES_TOKENS, SqlSyntax.Feature.WHOLE_QUERIES_NEST),
          Map.of(
              "INTO",
              SqlSyntax.WRITES,
              "DELETE FROM",
              SqlSyntax.WRITES,
              "SKIP LOCKED",
              SqlSyntax.UNSOUND));

  private final Snapshots snapshots =
      new PostgresSnapshots(session, rows -> from(rows).select("1"));

  private final ConnectionSpec connection;
  private final Secrets secrets;
  private final PostgresSlots slots;

  public PostgresSource(ConnectionSpec connection, Secrets secrets) {
    super(new Session(connection, secrets, new PostgresDialect(true)), SYNTAX);
    this.connection = connection;
    this.secrets = secrets;
    slots = new PostgresSlots(session, new Session(connection, secrets, ReplicationDialect.SQL));
  }

  @Override
  public Optional<ChangeCapture> capture(String name) {
    return Optional.of(capture(name, Duration.ofMinutes(1)));
  }

  @Override
  public Optional<ReplicationSlots> replicationSlots() {
    return Optional.of(slots);
  }

  /** The timeout limits the wait for open transactions when CDC is set up. */
  ChangeCapture capture(String name, Duration timeout) {
    return new PostgresCapture(name, connection, secrets, timeout);
  }

  @Override
  public void close() {
    slots.close();
    super.close();
  }

  @Override
  public Optional<Watermarks> watermarks() {
    return Optional.of(new PostgresWatermarks(this));
  }

  @Override
  public Snapshots snapshots() {
    return snapshots;
  }

  @Override
  public String address() {
    Properties url = requireNonNull(Driver.parseURL(session.url(), null));
    return Ascii.toLowerCase(url.getProperty("PGHOST"))
        + ":"
        + url.getProperty("PGPORT")
        + "/"
        + session.string("SELECT current_database()");
  }

  @Override
  public Optional<Lineage> lineage(TargetInventory target) {
    return target instanceof PostgresInventory postgres
        ? Optional.of(new PostgresLineage(session, postgres.session(), SYNTAX, this::selectAll))
        : Optional.empty();
  }

  @Override
  public Optional<SourceDefinitions> definitions() {
    return Optional.of(new PostgresDefinitions(session));
  }

  @Override
  public boolean ignoresCase(Column column) {
    return PostgresTypes.isCitext(column);
  }

  @Override
  public TypeTable types() {
    return PostgresTypes.TABLE;
  }

  @Override
  public List<String> schemas() {
    return session.strings(
        "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'");
  }

  /** The schemas of TimescaleDB and pglogical. PostgreSQL's own are not listed at all. */
  @Override
  public boolean isSystemSchema(String schema) {
    return schema.matches("_?timescaledb_.*|pglogical");
  }

  @Override
  public List<Entry> entries(String schema) {
    return session.query(
        """
        SELECT c.relname, c.relkind IN ('r', 'p'), ARRAY(
          SELECT unnest(ARRAY[s.nspname::text, above.relname::text]) FROM pg_partition_ancestors(c.oid) a
          JOIN pg_class above ON above.oid = a.relid JOIN pg_namespace s ON s.oid = above.relnamespace
          WHERE above.oid <> c.oid)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ? AND c.relkind IN ('r', 'p', 'v', 'm', 'f')""",
        row ->
            new Entry(
                row.getString(1),
                row.getBoolean(2),
                Lists.partition(PostgresCatalog.texts(row, 3), 2).stream()
                    .map(name -> new TableName(name.get(0), name.get(1)))
                    .toList()),
        schema);
  }

  @Override
  protected SourceTable describe(TableName table) {
    List<Column> columns = new ArrayList<>();
    Map<String, String> unsupported = new LinkedHashMap<>();
    Set<String> generated = new HashSet<>();
    for (PostgresCatalog.Attribute attribute : PostgresCatalog.attributes(session, table)) {
      if (attribute.generated()) {
        generated.add(attribute.name());
      }
      attribute
          .column()
          .ifPresentOrElse(
              columns::add, () -> unsupported.put(attribute.name(), attribute.declared()));
    }
    List<SourceTable.Index> parts =
        session.query(
            """
        SELECT x.relname, a.attname, i.indisprimary, i.indisunique FROM pg_index i
        JOIN pg_class x ON x.oid = i.indexrelid
        JOIN pg_am m ON m.oid = x.relam AND m.amname = 'btree'
        JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k (attnum, ordinal) ON k.ordinal <= i.indnkeyatts
        JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
        WHERE i.indrelid = (%s) AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
        ORDER BY i.indisprimary DESC, i.indisunique DESC, x.relname, k.ordinal"""
                .formatted(PostgresCatalog.RELATION),
            row ->
                new SourceTable.Index(
                    row.getString(1),
                    List.of(row.getString(2)),
                    row.getBoolean(3),
                    row.getBoolean(4)),
            table.schema(),
            table.name());
    return new SourceTable(columns, unsupported, generated, SourceTable.Index.joined(parts));
  }

  @Override
  protected List<ResultColumn> describeResult(String query) {
    return PostgresResult.attributes(session, query).stream()
        .map(
            found ->
                new ResultColumn(
                    found.name().equals("?column?") ? "" : found.name(),
                    found.declared(),
                    found.column()))
        .toList();
  }

  /** Sets the safety settings again: a function in an earlier query may have changed them. */
  @Override
  protected void admit(SqlText text) {
    SideEffects.refuse(session, text);
    session.execute(
        "SET default_transaction_read_only = on; SET standard_conforming_strings = on; SET row_security = off");
  }

  @Override
  protected Slicing slicing() {
    return new PostgresSlicing(session, false);
  }

  @Override
  protected Slicing slicing(SourceRelation relation) {
    return new PostgresSlicing(session, relation.only());
  }

  @Override
  protected RowReader select(List<Column> columns, FromClause from) {
    return new CopyOutReader(session, columns, from.clause(), () -> {});
  }
}
