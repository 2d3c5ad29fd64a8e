package io.tableferry.worker.engine.sqlserver;

import static java.util.stream.Collectors.joining;

import com.microsoft.sqlserver.jdbc.SQLServerResultSet;
import io.debezium.config.Configuration;
import io.debezium.connector.sqlserver.SqlServerConnector;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.changetable.ExactConnection;
import io.tableferry.worker.support.changetable.TableFeed;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.source.SourceConnector;

/** Debezium's SQL Server connector. */
public final class SqlServerFeed extends TableFeed {
  private static final Pattern CHANGES =
      Pattern.compile(
          "\\.cdc\\.(\\[(?:[^]]|]])*]) AS cdc_data LEFT JOIN .*? (WHERE \\(\\(\\[cdc_data].*)",
          Pattern.DOTALL);
  private static final String LEADING =
      "cdc_data.[__$start_lsn], cdc_data.[__$seqval], cdc_data.[__$operation], cdc_data.[__$update_mask]";

  private final String database;

  /** Planning has checked the connection, and this would turn its errors into text. */
  public static final class Connector extends SqlServerConnector {
    @Override
    protected void validateConnection(Map<String, ConfigValue> values, Configuration settings) {}
  }

  private SqlServerFeed(String database, List<ChangeTable> tables, String firstLsn) {
    super(tables, firstLsn);
    this.database = database;
  }

  static TableFeed of(String database, List<ChangeTable> tables, String firstLsn) {
    return new SqlServerFeed(database, tables, firstLsn);
  }

  @Override
  public Class<? extends SourceConnector> connector() {
    return Connector.class;
  }

  @Override
  protected Map<String, String> ownSettings() {
    return Map.of(
        "database.names", database,
        // The server's functions lack __$command_id, which alone gives the order within a
        // transaction.
        "data.query.mode", "direct",
        // Its pages go by __$seqval, and would lose rows where that differs from this order.
        "streaming.fetch.size", "0");
  }

  /**
   * Without a server cursor, the driver would take one table's changes into memory to ask for the
   * next one's.
   */
  @Override
  public Optional<ExactConnection.ChangeQuery> ofChanges(String sql) {
    Matcher parts = CHANGES.matcher(sql);
    return !parts.find()
        ? Optional.empty()
        : tables.values().stream()
            .filter(table -> table.sqlName().equals("[cdc]." + parts.group(1)))
            .findFirst()
            .map(
                table ->
                    new ExactConnection.ChangeQuery(
                        table,
                        LEADING,
                        "FROM " + table.sqlName() + " AS cdc_data " + parts.group(2),
                        SQLServerResultSet.TYPE_SS_SERVER_CURSOR_FORWARD_ONLY));
  }

  /**
   * The connector would move on to a table's second capture instance, whatever columns that has.
   */
  @Override
  public String other(String sql) {
    String chosen =
        tables.values().stream()
            .map(table -> String.valueOf(CaptureInstance.id(table)))
            .collect(joining(", "));
    return sql.replace(
        ".cdc.change_tables AS ct WHERE ",
        ".cdc.change_tables AS ct WHERE ct.object_id IN (" + chosen + ") AND ");
  }
}
