package io.tableferry.worker.engine.db2;

import io.debezium.config.Configuration;
import io.debezium.connector.db2.Db2Connector;
import io.debezium.connector.db2.Db2ObjectNameQuoter;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.changetable.ExactConnection;
import io.tableferry.worker.support.changetable.TableFeed;
import java.sql.ResultSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.source.SourceConnector;

/** Debezium's Db2 connector. */
public final class Db2Feed extends TableFeed {
  private static final Pattern CHANGES =
      Pattern.compile("OPCODE,cdc\\.\\* FROM \\w+\\.(.*) cdc (WHERE .*)", Pattern.DOTALL);

  /**
   * The connector's own sorts all rows once more, to guess which deletes and inserts were updates.
   */
  private static final String LEADING =
      "CASE cdc.IBMSNAP_OPERATION WHEN 'D' THEN 1 WHEN 'I' THEN 2 ELSE 0 END, cdc.IBMSNAP_COMMITSEQ, cdc.IBMSNAP_INTENTSEQ, cdc.IBMSNAP_OPERATION";

  private final String schema;
  private final Map<String, ChangeTable> byOwnName = new HashMap<>();

  /** Planning has checked the connection, and this would turn its errors into text. */
  public static final class Connector extends Db2Connector {
    @Override
    protected void validateConnection(Map<String, ConfigValue> values, Configuration settings) {}
  }

  private Db2Feed(String schema, List<ChangeTable> tables, String firstLsn) {
    super(tables, firstLsn);
    this.schema = schema;
    tables.forEach(
        table ->
            byOwnName.put(Db2ObjectNameQuoter.quoteNameIfNecessary(table.kept().name()), table));
  }

  static TableFeed of(String schema, List<ChangeTable> tables, String firstLsn) {
    return new Db2Feed(schema, tables, firstLsn);
  }

  @Override
  public Class<? extends SourceConnector> connector() {
    return Connector.class;
  }

  @Override
  protected Map<String, String> ownSettings() {
    return Map.of(
        "database.dbname",
        "source", // only names the events
        "cdc.control.schema",
        schema,
        "cdc.change.tables.schema",
        schema,
        // It takes CD_OLD_SYNCHPOINT, where capture began, for where it ended, and would skip all
        // changes.
        "z.stop.lsn.ignore",
        "true");
  }

  @Override
  public Optional<ExactConnection.ChangeQuery> ofChanges(String sql) {
    Matcher parts = CHANGES.matcher(sql);
    return Optional.ofNullable(parts.find() ? byOwnName.get(parts.group(1)) : null)
        .map(
            table ->
                new ExactConnection.ChangeQuery(
                    table,
                    LEADING,
                    "FROM " + table.sqlName() + " cdc " + parts.group(2),
                    ResultSet.TYPE_FORWARD_ONLY));
  }

  /**
   * The connector would take each table that has changes for newly registered, and describe it
   * again in every poll.
   */
  @Override
  public String other(String sql) {
    return sql.contains(" AND CD_NEW_SYNCHPOINT > ? AND ")
        ? "SELECT 1 FROM "
            + schema
            + ".IBMSNAP_REGISTER WHERE 1 = 0 AND CD_NEW_SYNCHPOINT > ? AND CD_OLD_SYNCHPOINT < ?"
        : sql;
  }
}
