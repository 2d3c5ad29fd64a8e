package io.tableferry.worker.engine.db2;

import com.google.common.base.Splitter;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.support.changetable.ChangeTable;
import io.tableferry.worker.support.changetable.Freshness;
import io.tableferry.worker.support.changetable.Lsns;
import io.tableferry.worker.support.changetable.TableCapture;
import io.tableferry.worker.support.jdbc.Session;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the change tables that Db2's Capture program fills.
 *
 * <p>A position is a commit LSN, {@code @}, and an hour on the server's clock. Every transaction
 * after the LSN was committed in that hour or later. Pruning by age leaves no record, so only the
 * hour shows whether changes may have been pruned.
 */
public final class Db2Capture extends TableCapture {
  private static final int LSN_BYTES = 16;
  static final Lsns LSNS = new Lsns(LSN_BYTES);

  private static final ChangeTable.Syntax SYNTAX =
      new ChangeTable.Syntax(
          LSNS,
          "IBMSNAP_COMMITSEQ",
          List.of("IBMSNAP_INTENTSEQ"),
          "CASE IBMSNAP_OPERATION WHEN 'D' THEN -1 WHEN 'I' THEN 1 ELSE 0 END",
          "SELECT %s FETCH FIRST %d ROWS ONLY",
          column -> "?");
  private static final String NOT_SET_UP =
      "the database has no control tables of SQL Replication's Capture program, which needs a licence for IBM InfoSphere Data Replication. Create them in schema ASNCDC and start the program, as docs/engines/db2.md says.";
  private static final String SHORT_LSNS =
      "the Capture program writes 10-byte LSNs, which a sync cannot read. Set COMPATIBILITY in IBMSNAP_CAPPARMS to '1001' or higher, as IBM's migration guide describes, and restart the program. Then reload any table that was in sync.";
  private static final Duration MIN_RETENTION = Duration.ofDays(1);
  private static final Duration DEFAULT_RETENTION = Duration.ofDays(7);

  /** Daylight saving time moves the server's clock by this much, so retention needs this margin. */
  private static final Duration CLOCK_CHANGE = Duration.ofHours(1);

  /** How long the LOAD history is cached, since each query of it reads the whole history file. */
  private static final Duration LOADS_CACHED_FOR = Duration.ofSeconds(30);

  /** In a stored offset, it separates the table's version from the time of its last LOAD. */
  private static final String LOADED = " loaded ";

  private static final String WRITERS =
      """
      SELECT DISTINCT c.APPLICATION_HANDLE, c.SESSION_AUTH_ID, c.APPLICATION_NAME,
        TIMESTAMPDIFF(2, CHAR(CURRENT TIMESTAMP - u.UOW_START_TIME))
      FROM TABLE(MON_GET_LOCKS(NULL, -2)) l JOIN SYSCAT.TABLES t ON t.TBSPACEID = l.TBSP_ID AND t.TABLEID = l.TAB_FILE_ID
      JOIN TABLE(MON_GET_CONNECTION(NULL, -2)) c ON c.APPLICATION_HANDLE = l.APPLICATION_HANDLE
      JOIN TABLE(MON_GET_UNIT_OF_WORK(NULL, -2)) u ON u.APPLICATION_HANDLE = l.APPLICATION_HANDLE
      WHERE t.TABSCHEMA = ? AND t.TABNAME = ? AND l.LOCK_STATUS = 'G' AND l.LOCK_MODE IN ('IX', 'SIX', 'X', 'Z')""";

  private final Freshness freshness = new Freshness();
  private @Nullable String schema;
  private Map<TableName, String> loads = Map.of();
  private Instant loadsRead = Instant.EPOCH;

  /**
   * How far the Capture program has read. At the end of the log, it sets the time to the present.
   *
   * @param shortLsn true with COMPATIBILITY 0801. A sync would find no changes, so it is refused.
   */
  private record Progress(String lsn, boolean shortLsn, LocalDateTime time) {}

  public Db2Capture(Session session) {
    super(session);
  }

  /** The schema of the control tables: ASNCDC if it has them, or else IBM's default, ASN. */
  private Optional<String> schema() {
    if (schema == null && Db2Platform.of(session) == Db2Platform.LUW) {
      schema =
          session
              .first(
                  "SELECT TABSCHEMA FROM SYSCAT.TABLES WHERE TABNAME = 'IBMSNAP_REGISTER' AND TABSCHEMA IN ('ASNCDC', 'ASN') ORDER BY TABSCHEMA DESC",
                  row -> row.getString(1).strip())
              .orElse(null);
    }
    return Optional.ofNullable(schema);
  }

  private String requireSchema() {
    return schema().orElseThrow(() -> new MigrationException(Reason.NotCaptured, NOT_SET_UP));
  }

  private Db2CdcPrerequisites prerequisites() {
    return new Db2CdcPrerequisites(session, requireSchema());
  }

  @Override
  public List<String> problems() {
    if (Db2Platform.of(session) != Db2Platform.LUW) {
      return List.of(
          "only Db2 for Linux, UNIX and Windows supports a sync. Use a schedule instead.");
    } else if (schema().isEmpty()) {
      return List.of(NOT_SET_UP);
    }
    List<String> problems = new ArrayList<>(prerequisites().missingGrants());
    prerequisites().missingHistoryGrant().ifPresent(problems::add);
    if (!problems.isEmpty()) {
      return problems;
    }
    Optional<Progress> latest = progress();
    if (latest.filter(Progress::shortLsn).isPresent()) {
      problems.add(SHORT_LSNS);
    }
    if (latest
        .filter(progress -> progress.time().plus(MAX_CAPTURE_DELAY).isAfter(serverNow()))
        .isEmpty()) {
      problems.add(
          "the Capture program is stopped, or more than %d minutes behind. On the server, run: asncap capture_schema=%s capture_server=<database> startmode=warmsi"
              .formatted(MAX_CAPTURE_DELAY.toMinutes(), requireSchema()));
    }
    if (retention().compareTo(MIN_RETENTION) < 0) {
      problems.add(
          "the Capture program keeps changes for less than a day. Run this, and then restart the program: UPDATE "
              + prerequisites().control("CAPPARMS")
              + " SET RETENTION_LIMIT = 10080;");
    }
    return problems;
  }

  @Override
  public List<String> problems(CapturedTable table) {
    return schema().isEmpty() || !prerequisites().missingGrants().isEmpty()
        ? List.of("the table cannot be captured until CDC is set up for the database.")
        : prerequisites().ofTable(table);
  }

  @Override
  public List<String> warnings() {
    return List.of(
        "the Capture program keeps changes for %d hours. If a table's load or a pause takes longer, the table must be reloaded."
            .formatted(retention().toHours()),
        "Db2 does not capture TRUNCATE, so a table that is truncated must be reloaded. Use DELETE instead.",
        "using the Capture program needs a licence for IBM InfoSphere Data Replication.");
  }

  @Override
  public Head head() {
    Progress progress =
        progress()
            .orElseThrow(
                () ->
                    new MigrationException(
                        Reason.NotCaptured,
                        "the Capture program has never run. Start it with asncap."));
    if (progress.shortLsn()) {
      throw new MigrationException(Reason.NotCaptured, SHORT_LSNS);
    }
    Instant asked = Instant.now();
    return new Head(
        new LogPosition(progress.lsn() + "@" + progress.time().truncatedTo(ChronoUnit.HOURS)),
        freshness.asOf(List.of(progress.time()), serverNow(), asked));
  }

  private Optional<Progress> progress() {
    return session.first(
        "SELECT SYNCHPOINT, CAST(SYNCHTIME AS VARCHAR(32)) FROM "
            + prerequisites().control("REGISTER")
            + " WHERE GLOBAL_RECORD = 'Y' AND SYNCHPOINT IS NOT NULL AND SYNCHTIME IS NOT NULL",
        row -> {
          byte[] lsn = row.getBytes(1);
          return new Progress(
              LSNS.of(lsn), lsn.length < LSN_BYTES, Db2Values.localTime(row.getString(2)));
        });
  }

  private LocalDateTime serverNow() {
    return Db2Values.localTime(
        session.string(
            "SELECT CAST(CAST(CURRENT TIMESTAMP AS TIMESTAMP) AS VARCHAR(32)) FROM SYSIBM.SYSDUMMY1"));
  }

  private Duration retention() {
    return session
        .first(
            "SELECT RETENTION_LIMIT FROM "
                + prerequisites().control("CAPPARMS")
                + " WHERE RETENTION_LIMIT IS NOT NULL",
            row -> Duration.ofMinutes(row.getLong(1)))
        .orElse(DEFAULT_RETENTION);
  }

  /** When each table was last filled by LOAD, which bypasses the log. */
  private Map<TableName, String> loads() {
    if (loadsRead.plus(LOADS_CACHED_FOR).isBefore(Instant.now())) {
      Map<TableName, String> latest = new HashMap<>();
      session
          .query(
              "SELECT TABSCHEMA, TABNAME, MAX(START_TIME) FROM SYSIBMADM.DB_HISTORY WHERE OPERATION = 'L' AND TABNAME IS NOT NULL GROUP BY TABSCHEMA, TABNAME",
              row -> Map.entry(AsnRegistration.name(row, 1), row.getString(3)))
          .forEach(load -> latest.put(load.getKey(), load.getValue()));
      loads = latest;
      loadsRead = Instant.now();
    }
    return loads;
  }

  @Override
  protected ChangeTable changeTable(CapturedTable table) {
    List<String> problems = prerequisites().ofTable(table);
    AsnRegistration found =
        AsnRegistration.of(session, requireSchema(), table.table())
            .filter(any -> problems.isEmpty())
            .orElseThrow(() -> notCaptured(table, problems));
    return new ChangeTable(
        table,
        session.dialect().quote(found.changeTable()),
        found.version() + LOADED + loads().getOrDefault(table.table(), ""),
        found.retainedAfter(),
        SYNTAX,
        ChangeTable.values(
            table, session.dialect(), (column, name) -> Db2Values.selected(column.type(), name)));
  }

  @Override
  protected GapFinder gapFinder(@Nullable TableName only) {
    Map<TableName, AsnRegistration> registered = new HashMap<>();
    (only == null
            ? AsnRegistration.all(session, requireSchema())
            : AsnRegistration.of(session, requireSchema(), only).stream().toList())
        .forEach(found -> registered.put(found.table(), found));
    String end = progress().map(Progress::lsn).orElse(LSNS.zero());
    LocalDateTime oldestRetained = serverNow().minus(retention()).plus(CLOCK_CHANGE);
    return (table, offset) -> {
      AsnRegistration found = registered.get(table);
      List<String> capture = Splitter.on(LOADED).splitToList(offset.capture());
      String lsn = Lsns.lsnOf(offset.position());
      LocalDateTime hour =
          LocalDateTime.parse(offset.position().text().substring(lsn.length() + 1));
      if (found == null || !found.capturing()) {
        return Optional.of("the Capture program has stopped capturing the table.");
      } else if (!found.version().equals(capture.get(0))) {
        return Optional.of(
            "the table was altered, or the table or its change table was created again.");
      } else if (loads().getOrDefault(table, "").compareTo(capture.get(1)) > 0) {
        return Optional.of("the table was filled by LOAD, whose rows are not captured.");
      } else if (Lsns.isAfter(found.retainedAfter(), lsn)) {
        return Optional.of(
            "the Capture program had a cold start, or has pruned changes that were not applied yet.");
      } else if (hour.isBefore(oldestRetained)) {
        return Optional.of(
            "the last applied change is older than the Capture program's retention limit.");
      }
      return gapAfterRestore(lsn, Lsns.later(end, found.retainedAfter()));
    };
  }

  /** Db2 records no LSN for DDL, so {@link #gapFinder} reports any ALTER TABLE as a gap instead. */
  @Override
  protected List<Ddl> breakingDdl(List<ChangeTable> tables, String after, String upTo) {
    return List.of();
  }

  @Override
  protected Writers writers(TableName table) {
    return new Writers(
        locking -> {
          locking.execute("SET CURRENT LOCK TIMEOUT NOT WAIT");
          locking.execute("LOCK TABLE " + session.dialect().quote(table) + " IN SHARE MODE");
        },
        WRITERS,
        List.of(table.schema(), table.name()),
        "application handle",
        "EXECUTE on MON_GET_LOCKS, MON_GET_CONNECTION and MON_GET_UNIT_OF_WORK");
  }
}
