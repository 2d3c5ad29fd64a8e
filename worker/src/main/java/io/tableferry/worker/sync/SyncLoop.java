package io.tableferry.worker.sync;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.SyncReport;
import io.tableferry.worker.model.CdcSpec;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.StartOffset;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.TargetPlanner.Storage;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.OpenTransaction;
import io.tableferry.worker.sync.SyncedTables.Member;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies batches of changes to the published tables. The caller must have claimed the sync. */
final class SyncLoop implements AutoCloseable {
  private static final Duration READ_TIMEOUT = Duration.ofMillis(250);

  /** Long, because a source sends nothing while it decodes a large transaction. */
  private static final Duration MAX_SILENCE = Duration.ofMinutes(30);

  private static final Duration REPORT_EVERY = Duration.ofSeconds(3);
  private static final Duration POLL_LOADS_EVERY = Duration.ofSeconds(2);

  /** Limits the time for table checks, so that thousands of tables do not add to the lag. */
  private static final Duration CHECK_TIME_PER_BATCH = Duration.ofMillis(200);

  private final StepContext context;
  private final ChangeCapture capture;
  private final SyncedTables syncedTables;
  private final SourceInspector inspector;
  private final TruncateDetectors detectors;
  private final List<SyncedTable> tables = new ArrayList<>();
  private final List<TableOffset> waiting = new ArrayList<>();
  private final BatchApplier batches;

  /** How often tables are checked, and an idle sync stores its offsets. Longer for a warehouse. */
  private final Duration checkInterval;

  /**
   * A factor of {@link ChangeBuffer}'s memory limit, not bytes. Once that much has been read, the
   * batch ends at the next source commit.
   */
  private final double batchSize;

  private final Stopwatch sinceReport = Stopwatch.createStarted();
  private final Stopwatch sinceLoads = Stopwatch.createStarted();
  private final Stopwatch sinceSearch = Stopwatch.createStarted();
  private final Stopwatch sinceCommit = Stopwatch.createUnstarted();
  private @Nullable ChangeBuffer buffer;
  private @Nullable String currentAsOf;
  private SyncReport.State state = SyncReport.State.Following;
  private @Nullable String awaitedWrites;

  SyncLoop(StepContext context, SyncLedger ledger, ChangeCapture capture) {
    this.context = context;
    this.capture = capture;
    syncedTables = ledger.syncedTables();
    inspector = new SourceInspector(context, capture, ledger.applier());
    detectors = new TruncateDetectors(capture, ledger, context.timings().tableCheck());
    boolean slowStatements = context.target().planner().profile().storage() == Storage.COLUMNS;
    checkInterval =
        slowStatements ? context.timings().warehouseTableCheck() : context.timings().tableCheck();
    batchSize = slowStatements ? 4 : 0.5;
    SyncProgress stored = ledger.progress();
    Map<String, TableOffset> offsets = new HashMap<>();
    for (Member member : syncedTables.waiting()) {
      Optional.ofNullable(stored.offsets().get(member.tableKey()))
          .ifPresent(offset -> offsets.put(member.tableKey(), offset.stalled(Instant.now())));
    }
    waiting.addAll(offsets.values());
    syncedTables
        .members()
        .forEach(member -> tables.add(tableOf(member, stored.offsets().get(member.tableKey()))));
    SyncProgress progress =
        new SyncProgress(offsets, stored.changes(), stored.lastAppliedAt(), stored.currentAsOf());
    batches = new BatchApplier(context, ledger, tables, progress);
    currentAsOf = stored.currentAsOf();
    inspector.search(syncedTables);
  }

  private SyncedTable tableOf(Member member, @Nullable TableOffset stored) {
    TableCopy copy = member.copyIn(context.target().ledger());
    StartOffset from = Optional.ofNullable(copy.plan().following()).map(CdcSpec::from).orElse(null);
    LogPosition start = from == null ? new LogPosition("") : from.position();
    SyncedTable table = new SyncedTable(copy, TableOffset.first(copy.epoch(), start));
    if (from == null) {
      table.stall(
          new Failure(
              Reason.ChangesLost,
              "the table was copied without sync, so its changes since then are not known."));
    } else if (stored != null && stored.epoch() == copy.epoch()) {
      table.offset = stored;
    }
    return table;
  }

  /**
   * Applies all that the source has committed so far, unless a new plan is needed first.
   *
   * @return the time up to which changes are applied. It is in the past if the source's CDC lags.
   */
  Instant catchUp() {
    noticeLoads();
    ChangeCapture.Head head = capture.head();
    admit(head);
    checkSome();
    if (!needsPlan()) {
      detectors.check(tables, head);
      requireCanContinue();
      if (tables.stream().anyMatch(SyncedTable::streams)) {
        readUpTo(head);
      }
      report();
    }
    return head.asOf();
  }

  private void noticeLoads() {
    boolean due = sinceLoads.elapsed().compareTo(POLL_LOADS_EVERY) > 0;
    Ledger copies = context.target().ledger();
    for (SyncedTable table : tables) {
      if (table.publishedBy != null || table.problem != null) {
        continue;
      }
      if (due && table.copy.unfinished()) {
        table.copy = copies.reload(table.copy).latestReread(copies::history);
        table.offset = TableOffset.first(table.copy.epoch(), table.offset.position());
        sinceLoads.reset().start();
      }
      Failure abandoned = table.copy.failure();
      if (abandoned != null) {
        table.stall(abandoned);
      } else if (!table.copy.unfinished()) {
        table.publishedBy = Instant.now();
      }
    }
  }

  private void admit(ChangeCapture.Head head) {
    for (SyncedTable table : tables) {
      Instant publishedBy = table.publishedBy;
      if (publishedBy != null
          && table.shape == null
          && table.problem == null
          && (table.offset.caughtUp() || !head.asOf().isBefore(publishedBy))) {
        table.firstBatchEnd = table.offset.caughtUp() ? null : head.position();
        inspector.admit(table);
        if (table.streams()) {
          closeStream(); // the next stream must start at this table's offset
        }
      }
    }
  }

  private void checkSome() {
    if (sinceSearch.elapsed().compareTo(checkInterval) > 0) {
      inspector.search(syncedTables);
      sinceSearch.reset().start();
    }
    Stopwatch spent = Stopwatch.createStarted();
    tables.stream()
        .filter(table -> table.streams() && table.sinceCheck.elapsed().compareTo(checkInterval) > 0)
        .map(table -> Map.entry(table, table.sinceCheck.elapsed()))
        .sorted(Map.Entry.<SyncedTable, Duration>comparingByValue().reversed())
        .takeWhile(entry -> spent.elapsed().compareTo(CHECK_TIME_PER_BATCH) < 0)
        .forEach(entry -> inspector.check(entry.getKey()));
  }

  void checkAll() {
    inspector.search(syncedTables);
    tables.stream().filter(SyncedTable::streams).forEach(inspector::check);
  }

  private void requireCanContinue() {
    batches.requireNoneHeldBack();
    Failure first = problems().findFirst().orElse(null);
    if (first != null
        && (tables.stream().allMatch(table -> table.problem != null)
            || (!waiting.isEmpty()
                && requireNonNull(context.migration().spec().sync()).transactionConsistency()))) {
      throw new MigrationException(
          first.reason(),
          first.message()
              + (stalled() > 1
                  ? " And %d more tables have stalled.".formatted(stalled() - 1)
                  : ""));
    }
  }

  private void readUpTo(ChangeCapture.Head head) {
    if (buffer == null) {
      buffer = new ChangeBuffer(capture, tables.stream().filter(SyncedTable::streams).toList());
    }
    ChangeBuffer open = buffer;
    LogPosition earliestEnd =
        tables.stream()
            .filter(table -> table.streams() && !table.offset.caughtUp())
            .map(table -> requireNonNull(table.firstBatchEnd))
            .reduce(new LogPosition(""), Comparators::max);
    Stopwatch silence = Stopwatch.createStarted();
    while (true) {
      LogPosition reached =
          open.reached().filter(position -> !position.isBefore(earliestEnd)).orElse(null);
      if (reached != null && !reached.isBefore(head.position())) {
        apply(open, reached, head.asOf());
        return;
      } else if (reached != null && open.holds(batchSize)) {
        apply(open, reached, null);
        if (needsPlan()) {
          return;
        }
      }
      if (open.read(READ_TIMEOUT)) {
        silence.reset().start();
      } else if (silence.elapsed().compareTo(MAX_SILENCE) > 0) {
        throw new MigrationException(
            Reason.ConnectionFailed,
            "the source has sent no changes for %d minutes.".formatted(MAX_SILENCE.toMinutes()));
      } else {
        context.requireNotStopped();
      }
      if (sinceReport.elapsed().compareTo(REPORT_EVERY) > 0) {
        context.requireNotStopped();
        report();
      }
    }
  }

  private void apply(ChangeBuffer open, LogPosition reached, @Nullable Instant asOf) {
    for (SyncedTable table : tables) {
      table
          .pending()
          .flatMap(changes -> changes.broken().or(() -> inspector.confirm(table, changes)))
          .ifPresent(
              why -> {
                // Check the table first: that may find a more exact cause, or ask for a new plan.
                inspector.check(table);
                table.stall(why);
              });
    }
    if (needsPlan()) {
      return;
    }
    requireCanContinue();
    if (!sinceCommit.isRunning()
        || sinceCommit.elapsed().compareTo(checkInterval) > 0
        || tables.stream()
            .anyMatch(
                table -> table.pending().isPresent() || (table.streams() && !table.flows()))) {
      batches.apply(reached, asOf);
      sinceCommit.reset().start();
      // Let the source free its log. A fenced worker never gets here: its commit above fails.
      Stream.concat(
              tables.stream().filter(SyncedTable::holdsLog).map(table -> table.offset),
              waiting.stream().filter(TableOffset::holdsLog))
          .map(TableOffset::position)
          .min(Comparator.naturalOrder())
          .ifPresent(position -> open.acknowledge(Comparators.min(position, reached)));
      requireCanContinue();
    }
    open.clear();
    if (asOf != null && allFlow()) {
      currentAsOf = asOf.toString();
    }
  }

  boolean needsPlan() {
    return inspector.needsPlan();
  }

  /** Whether every published table has had its first batch, or has stalled. */
  boolean hasAllPublished() {
    return tables.stream()
        .noneMatch(table -> table.publishedBy != null && table.problem == null && !table.flows());
  }

  /** Whether every table has been checked for a TRUNCATE that CDC missed. */
  boolean hasCheckedForTruncates() {
    return detectors.allJudged();
  }

  /** Whether every table of the spec is in sync. */
  boolean allFlow() {
    return stalled() == 0 && tables.stream().allMatch(SyncedTable::flows);
  }

  /** Whether every table needs a reload, so that the log that the source keeps is useless. */
  boolean needsNoChanges() {
    return waiting.isEmpty() && tables.stream().noneMatch(SyncedTable::holdsLog);
  }

  long changes() {
    return batches.progress().changes();
  }

  /** Reports this state from now on, with any open transactions that a cut-over waits for. */
  void report(SyncReport.State newState, @Nullable String openWrites) {
    state = newState;
    awaitedWrites = openWrites;
    report();
  }

  private void report() {
    sinceReport.reset().start();
    context.listener().syncing(reportIn(state));
  }

  SyncReport reportIn(SyncReport.State inState) {
    int flowing = (int) tables.stream().filter(SyncedTable::flows).count();
    List<String> loading =
        tables.stream()
            .filter(table -> table.problem == null && !table.flows())
            .map(table -> table.source().toString())
            .toList();
    return new SyncReport(
        inState,
        Instant.now().toString(),
        flowing,
        loading.size(),
        stalled(),
        flowing == 0 ? null : provenCurrentAsOf(),
        batches.progress().lastAppliedAt(),
        changes(),
        StalledTables.summarize(problems().toList()),
        loading.isEmpty() ? awaitedWrites : "the load of " + String.join(", ", loading));
  }

  /** Moves the reported time back if a table is not in sync, since stalls are noticed late. */
  private @Nullable String provenCurrentAsOf() {
    return currentAsOf == null || allFlow()
        ? currentAsOf
        : Comparators.min(Instant.parse(currentAsOf), Instant.now().minus(checkInterval))
            .toString();
  }

  /** The open transactions that have written to the source tables. */
  List<OpenTransaction> openWrites() {
    return capture.openTransactions(
        tables.stream().map(table -> table.source()).distinct().toList());
  }

  private int stalled() {
    return syncedTables.problemCount()
        + (int) tables.stream().filter(table -> table.problem != null).count();
  }

  private Stream<Failure> problems() {
    return Stream.concat(
        syncedTables.problems().stream(),
        tables.stream().flatMap(table -> Stream.ofNullable(table.problem)));
  }

  /** The next batch opens the stream again. */
  void closeStream() {
    if (buffer != null) {
      buffer.close();
      buffer = null;
    }
  }

  @Override
  public void close() {
    closeStream();
  }
}
