package io.tableferry.worker.engine.sqlserver;

import com.google.common.base.Strings;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.changetable.Freshness;
import io.tableferry.worker.support.changetable.Lsns;
import io.tableferry.worker.support.changetable.TableCapture;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.CodePages;
import io.tableferry.worker.support.tsql.TSqlReader;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the change tables that SQL Server's capture job fills. A position is a commit LSN. */
public final class SqlServerCapture extends TableCapture {
  static final Lsns LSNS = new Lsns(10);

  private static final ChangeTable.Syntax SYNTAX =
      new ChangeTable.Syntax(
          LSNS,
          "[__$start_lsn]",
          // We read the change table itself, since cdc.fn_cdc_get_all_changes lacks __$command_id.
          // Without it, the deletes and inserts of a deferred update come in the wrong order.
          List.of("[__$command_id]", "[__$seqval]", "[__$operation]"),
          "CASE WHEN [__$operation] IN (2, 4) THEN 1 WHEN [__$operation] IN (1, 3) THEN -1 ELSE 0 END",
          "SELECT TOP %2$d %1$s",
          SqlServerCapture::parameter);

  /** DDL that changes rows. Other DDL is harmless if the capture instance still has the columns. */
  private static final Pattern CHANGES_ROWS =
      Pattern.compile("\\b(ALTER\\s+COLUMN|SWITCH|TRUNCATE)\\b", Pattern.CASE_INSENSITIVE);

  // The latest LSN, with no time for the dummy entries (tran_id 0x00) of an idle database.
  private static final String LAST_ENTRY =
      "SELECT TOP 1 start_lsn, CASE WHEN tran_id <> 0x00 THEN tran_end_time END FROM cdc.lsn_time_mapping WHERE start_lsn >= ? ORDER BY start_lsn DESC";

  // Lists the sessions writing a table. Misses a distributed transaction without a session.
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

  private String lastLsn = LSNS.zero();

  /** A row of cdc.lsn_time_mapping. The time is null if it stands for no transaction. */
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
    return prerequisites.warnings();
  }

  /** The log scans are read before the LSN, so that the LSN covers all that those scans read. */
  @Override
  public Head head() {
    Instant began = Instant.now();
    Optional<EmptyScans.Run> run = EmptyScans.latest(session);
    Entry last = lastEntry();
    Instant asked = Instant.now();
    LocalDateTime serverNow =
        session.one("SELECT SYSDATETIME()", row -> row.getObject(1, LocalDateTime.class));
    List<LocalDateTime> reached =
        new ArrayList<>(
            scans.timesReached(run, serverNow.minus(Duration.between(began, Instant.now()))));
    if (last.committed() != null) {
      reached.add(last.committed());
    }
    return new Head(new LogPosition(last.lsn()), freshness.asOf(reached, serverNow, asked));
  }

  /** Seeks from the last LSN seen, and from zero if a restore has moved the log back. */
  private Entry lastEntry() {
    Entry last =
        lastEntryFrom(lastLsn)
            .or(() -> lastEntryFrom(LSNS.zero()))
            .orElse(new Entry(LSNS.zero(), null));
    lastLsn = last.lsn();
    return last;
  }

  private Optional<Entry> lastEntryFrom(String lsn) {
    return session.first(
        LAST_ENTRY,
        row -> new Entry(LSNS.of(row.getBytes(1)), row.getObject(2, LocalDateTime.class)),
        (Object) Lsns.bytes(lsn));
  }

  @Override
  protected ChangeTable changeTable(CapturedTable table) {
    CaptureInstance instance =
        prerequisites.usableInstance(table).orElseThrow(() -> notCaptured(table, problems(table)));
    return new ChangeTable(
        table,
        session.dialect().quote(instance.changeTable()),
        instance.identity(),
        instance.retainedAfter(),
        SYNTAX,
        ChangeTable.values(
            table,
            session.dialect(),
            (column, name) -> TSqlReader.selected(column, codePages, name)));
  }

  @Override
  protected GapFinder gapFinder(@Nullable TableName only) {
    boolean enabled = prerequisites.enabled();
    String end = enabled ? lastEntry().lsn() : LSNS.zero();
    Map<String, CaptureInstance> instances = new HashMap<>();
    if (enabled) {
      (only == null ? CaptureInstance.all(session) : CaptureInstance.of(session, only))
          .forEach(instance -> instances.put(instance.identity(), instance));
    }
    return (table, offset) -> {
      CaptureInstance instance = instances.get(offset.capture());
      String lsn = Lsns.lsnOf(offset.position());
      if (instance == null || !instance.table().equals(table)) {
        return Optional.of("the capture instance that the sync was reading no longer exists.");
      } else if (!instance.started()) {
        return Optional.of(
            "the server does not show this user the first LSN of capture instance "
                + instance.name()
                + ".");
      } else if (Lsns.isAfter(instance.retainedAfter(), lsn)) {
        return Optional.of("the CDC cleanup job has removed changes that were not applied yet.");
      }
      return gapAfterRestore(lsn, Lsns.later(end, instance.start()));
    };
  }

  private record DdlEntry(int instanceId, String lsn, boolean changesRows) {}

  @Override
  protected List<Ddl> breakingDdl(List<ChangeTable> tables, String after, String upTo) {
    List<Ddl> found = new ArrayList<>();
    for (DdlEntry entry :
        session.query(
            "SELECT object_id, ddl_lsn, required_column_update, ddl_command FROM cdc.ddl_history WHERE ddl_lsn > ? AND ddl_lsn <= ?",
            row ->
                new DdlEntry(
                    row.getInt(1),
                    LSNS.of(row.getBytes(2)),
                    row.getBoolean(3)
                        || CHANGES_ROWS.matcher(Strings.nullToEmpty(row.getString(4))).find()),
            Lsns.bytes(after),
            Lsns.bytes(upTo))) {
      for (ChangeTable table : tables) {
        if (CaptureInstance.id(table) == entry.instanceId()) {
          damage(table, entry)
              .ifPresent(
                  why -> found.add(new Ddl(entry.lsn(), new Change.Broken(table.name(), why))));
        }
      }
    }
    return found;
  }

  /** Empty if the statement was harmless for the copied columns. */
  private Optional<Failure> damage(ChangeTable table, DdlEntry entry) {
    Optional<String> mismatch =
        CaptureInstance.of(session, table.name()).stream()
            .filter(instance -> instance.id() == entry.instanceId())
            .findFirst()
            .flatMap(instance -> prerequisites.mismatch(table.source(), instance));
    if (mismatch.isPresent()) {
      return Optional.of(
          new Failure(Reason.SchemaChanged, "the table was altered. " + mismatch.get()));
    }
    return entry.changesRows()
        ? Optional.of(
            new Failure(
                Reason.NotCaptured,
                "a DDL statement changed rows of the table, which CDC does not capture; see cdc.ddl_history. Reload the table."))
        : Optional.empty();
  }

  /** Uses LOCK_TIMEOUT 0, because the NOWAIT hint has no effect together with TABLOCK. */
  @Override
  protected Writers writers(TableName table) {
    String name = session.dialect().quote(table);
    return new Writers(
        locking -> {
          locking.execute("SET LOCK_TIMEOUT 0");
          locking.strings("SELECT TOP (1) 1 FROM " + name + " WITH (TABLOCK, HOLDLOCK)");
        },
        WRITERS,
        List.of(name),
        "session",
        "VIEW SERVER STATE");
  }

  /**
   * The driver sends text as nvarchar. Without a cast, the server would convert the column in each
   * row instead of seeking, or parse a date by the login's language.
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
