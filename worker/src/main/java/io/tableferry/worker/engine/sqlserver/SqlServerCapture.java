package io.tableferry.worker.engine.sqlserver;

import com.google.common.base.Strings;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.changetable.Freshness;
import io.tableferry.worker.support.changetable.Lsns;
import io.tableferry.worker.support.changetable.TableCapture;
import io.tableferry.worker.support.changetable.TableFeed;
import io.tableferry.worker.support.changetable.TableProbe;
import io.tableferry.worker.support.jdbc.Dialect;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.TSqlCatalog;
import io.tableferry.worker.support.tsql.TSqlReader;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the change tables that SQL Server's capture job fills. A position is a commit LSN. */
public final class SqlServerCapture extends TableCapture {
  static final Lsns LSNS = new Lsns(10);

  /** Any other statement is harmless if the capture instance still has the columns. */
  private static final Pattern MOVES_VALUES =
      Pattern.compile("\\b(ALTER\\s+COLUMN|SWITCH|TRUNCATE)\\b", Pattern.CASE_INSENSITIVE);

  // While nothing is captured the job adds an entry for no transaction every few minutes.
  private static final String LAST_ENTRY =
      "SELECT TOP 1 start_lsn, CASE WHEN tran_id <> 0x00 THEN tran_end_time END FROM cdc.lsn_time_mapping ORDER BY start_lsn DESC";

  // A distributed transaction that has lost its session is left unnamed.
  private static final String WRITERS =
      """
      SELECT DISTINCT s.session_id, s.login_name, s.program_name, DATEDIFF(second, t.transaction_begin_time, GETDATE())
      FROM sys.dm_tran_locks l JOIN sys.dm_exec_sessions s ON s.session_id = l.request_session_id
      JOIN sys.dm_tran_active_transactions t ON t.transaction_id = l.request_owner_id
      WHERE l.resource_type = 'OBJECT' AND l.resource_database_id = DB_ID() AND l.resource_associated_entity_id = OBJECT_ID(?)
        AND l.request_status = 'GRANT' AND l.request_mode IN ('IX', 'SIX', 'UIX', 'X', 'BU', 'Sch-M')""";

  private final SqlServerCdcPrerequisites prerequisites;
  private final Freshness freshness = new Freshness();
  private final CodePages codePages;
  private final EmptyScans scans = new EmptyScans();

  private record Entry(String lsn, @Nullable LocalDateTime committed) {}

  public SqlServerCapture(Session session) {
    super(session);
    prerequisites = new SqlServerCdcPrerequisites(session);
    codePages = new CodePages(session);
  }

  @Override
  public List<String> problems() {
    return prerequisites.ofDatabase();
  }

  @Override
  public List<String> problems(CapturedTable table) {
    return prerequisites.ofTable(table);
  }

  @Override
  public List<String> warnings() {
    return prerequisites.remarks();
  }

  /** The scans are read before the LSN, which then covers all that they found. */
  @Override
  public Head head() {
    Instant began = Instant.now();
    Optional<EmptyScans.Run> run = EmptyScans.latest(session);
    Entry last = lastEntry();
    Instant asked = Instant.now();
    LocalDateTime serverNow =
        session.query("SELECT SYSDATETIME()", row -> row.getObject(1, LocalDateTime.class)).get(0);
    List<LocalDateTime> reached =
        new ArrayList<>(
            scans.vouchedFor(run, serverNow.minus(Duration.between(began, Instant.now()))));
    if (last.committed() != null) {
      reached.add(last.committed());
    }
    return new Head(new LogPosition(last.lsn()), freshness.asOf(reached, serverNow, asked));
  }

  private Entry lastEntry() {
    return session
        .query(
            LAST_ENTRY,
            row -> new Entry(LSNS.of(row.getBytes(1)), row.getObject(2, LocalDateTime.class)))
        .stream()
        .findFirst()
        .orElse(new Entry(LSNS.zero(), null));
  }

  @Override
  protected ChangeTable changeTable(CapturedTable table) {
    CaptureInstance instance =
        prerequisites.suitable(table).orElseThrow(() -> notCaptured(table, problems(table)));
    Dialect dialect = session.dialect();
    return new ChangeTable(
        table,
        instance.changeTable(),
        dialect.quote(instance.changeTable()),
        instance.identity(),
        instance.keptAfter(),
        table.columns().stream().map(Column::name).toList(),
        table.columns().stream()
            .map(
                column ->
                    TSqlReader.selected(
                        column, codePages, "cdc_data." + dialect.quote(column.name())))
            .toList());
  }

  @Override
  public Map<TableName, String> losses(Map<TableName, StartOffset> bookmarks) {
    Map<String, CaptureInstance> instances = new HashMap<>();
    String end = LSNS.zero();
    if (prerequisites.enabled()) {
      end = lastEntry().lsn();
      (bookmarks.size() == 1
              ? CaptureInstance.of(session, bookmarks.keySet().iterator().next())
              : CaptureInstance.all(session))
          .forEach(instance -> instances.put(instance.identity(), instance));
    }
    Map<TableName, String> gaps = new LinkedHashMap<>();
    for (Map.Entry<TableName, StartOffset> entry : bookmarks.entrySet()) {
      CaptureInstance instance = instances.get(entry.getValue().capture());
      String lsn = lsn(entry.getValue().position());
      if (instance == null || !instance.table().equals(entry.getKey())) {
        gaps.put(entry.getKey(), "the capture instance that it was followed by is gone");
      } else if (!instance.started()) {
        gaps.put(
            entry.getKey(),
            "the server does not tell this user where capture instance "
                + instance.name()
                + " starts");
      } else if (Lsns.isAfter(instance.keptAfter(), lsn)) {
        gaps.put(
            entry.getKey(), "the server's clean-up has removed changes that were not applied yet");
      } else if (Lsns.isAfter(lsn, Lsns.later(end, instance.start()))) {
        gaps.put(
            entry.getKey(),
            "the source's log ends before the changes that were applied, as after a restore");
      }
    }
    return gaps;
  }

  @Override
  public String lsn(LogPosition position) {
    return position.text();
  }

  @Override
  public LogPosition position(String lsn, LogPosition earlier) {
    return new LogPosition(lsn);
  }

  @Override
  public List<Count> counts(ChangeTable table, String after, String upTo, int most) {
    return session.query(
        "SELECT TOP %d [__$start_lsn], COUNT_BIG(*) FROM %s WHERE [__$start_lsn] > ? AND [__$start_lsn] <= ? GROUP BY [__$start_lsn] ORDER BY [__$start_lsn]"
            .formatted(most, table.sqlName()),
        row -> new Count(LSNS.of(row.getBytes(1)), row.getLong(2)),
        Lsns.bytes(after),
        Lsns.bytes(upTo));
  }

  private record Ddl(int instanceId, String lsn, boolean movesValues) {}

  @Override
  public List<Alteration> alterations(List<ChangeTable> tables, String after, String upTo) {
    List<Alteration> found = new ArrayList<>();
    for (Ddl ddl :
        session.query(
            "SELECT object_id, ddl_lsn, required_column_update, ddl_command FROM cdc.ddl_history WHERE ddl_lsn > ? AND ddl_lsn <= ?",
            row ->
                new Ddl(
                    row.getInt(1),
                    LSNS.of(row.getBytes(2)),
                    row.getBoolean(3)
                        || MOVES_VALUES.matcher(Strings.nullToEmpty(row.getString(4))).find()),
            Lsns.bytes(after),
            Lsns.bytes(upTo))) {
      for (ChangeTable table : tables) {
        if (CaptureInstance.id(table) != ddl.instanceId()) {
          continue;
        }
        CaptureInstance.of(session, table.name()).stream()
            .filter(instance -> instance.id() == ddl.instanceId())
            .findFirst()
            .flatMap(instance -> prerequisites.flaw(table.source(), instance))
            .map(
                flaw ->
                    new Failure(
                        Reason.SchemaChanged,
                        "was altered, and its capture instance now " + flaw + "."))
            .or(
                () ->
                    ddl.movesValues()
                        ? Optional.of(
                            new Failure(
                                Reason.NotCaptured,
                                "was altered in a way that changes rows without capturing them; see cdc.ddl_history. Reload the table."))
                        : Optional.empty())
            .ifPresent(why -> found.add(new Alteration(ddl.lsn(), table.name(), why)));
      }
    }
    return found;
  }

  /** The hint NOWAIT has no effect beside TABLOCK. */
  @Override
  protected void lockShared(Session probing, TableName table) {
    probing.execute("SET LOCK_TIMEOUT 0");
    probing.strings(
        "SELECT TOP (1) 1 FROM " + session.dialect().quote(table) + " WITH (TABLOCK, HOLDLOCK)");
  }

  @Override
  protected List<OpenTransaction> writersOf(TableName table) {
    return session.query(
        WRITERS,
        row ->
            OpenTransaction.of(
                "session " + row.getInt(1),
                row.getString(2),
                row.getString(3),
                Duration.ofSeconds(row.getLong(4))),
        session.dialect().quote(table));
  }

  @Override
  protected String rightToSeeWriters() {
    return "VIEW SERVER STATE";
  }

  @Override
  protected TableFeed feed(List<ChangeTable> tables, String after) {
    return SqlServerFeed.of(new TSqlCatalog(session).database(), tables, LSNS.plus(after, 1));
  }

  @Override
  protected TableProbe.Syntax probeSyntax() {
    return new TableProbe.Syntax(
        "cdc_data",
        "cdc_data.[__$start_lsn]",
        "CASE WHEN cdc_data.[__$operation] IN (2, 4) THEN 1 ELSE -1 END",
        "SELECT TOP 1 %s",
        SqlServerCapture::parameter);
  }

  /**
   * The driver sends text as nvarchar, for which the server would convert each row, or read a date
   * by the login's language.
   */
  private static String parameter(Column column) {
    String type = TSqlTypes.typeName(column);
    return switch (type) {
      case "char", "varchar" -> "CAST(? AS varchar(8000))";
      case "datetime", "smalldatetime" -> "CAST(CAST(? AS datetime2) AS " + type + ")";
      case "date", "time", "datetime2", "datetimeoffset", "uniqueidentifier" ->
          "CAST(? AS " + type + ")";
      default -> "?";
    };
  }
}
