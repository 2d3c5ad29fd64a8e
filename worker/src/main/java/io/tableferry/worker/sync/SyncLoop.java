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

/**
 * Keeps a roster's tables current, batch by batch, from when each is published. Whoever calls it
 * has claimed the sync.
 */
public final class SyncLoop implements AutoCloseable {
  private static final Duration EVENT_PATIENCE = Duration.ofMillis(250);

  /** A source sends nothing of a transaction while it sorts through it. */
  private static final Duration MAX_SILENCE = Duration.ofMinutes(30);

  private static final Duration REPORT_EVERY = Duration.ofSeconds(3);
  private static final Duration LOOK_AT_LOADS_EVERY = Duration.ofSeconds(2);

  /** So that checking thousands of tables does not add to the lag. */
  private static final Duration CHECKS_PER_BATCH = Duration.ofMillis(200);

  private final StepContext context;
  private final ChangeCapture capture;
  private final SyncedTables roster;
  private final SourceInspector inspector;
  private final TruncateDetectors watches;
  private final List<SyncedTable> tables = new ArrayList<>();
  private final List<TableOffset> waiting = new ArrayList<>();
  private final BatchApplier batches;

  /**
   * How often tables are checked, and a quiet sync records its position. A warehouse's statements
   * cost more.
   */
  private final Duration routine;

  /** As a multiple of what memory holds. Past it, a batch ends with its next transaction. */
  private final double batchSize;

  private final Stopwatch sinceReport = Stopwatch.createStarted();
  private final Stopwatch sinceLoads = Stopwatch.createStarted();
  private final Stopwatch sinceSearch = Stopwatch.createStarted();
  private final Stopwatch sinceCommit = Stopwatch.createUnstarted();
  private @Nullable ChangeBuffer intake;
  private @Nullable String currentAsOf;
  private SyncReport.State state = SyncReport.State.Following;
  private @Nullable String awaitedWrites;

  public SyncLoop(StepContext context, SyncLedger ledger, ChangeCapture capture) {
    this.context = context;
    this.capture = capture;
    roster = ledger.roster();
    inspector = new SourceInspector(context, capture, ledger.replica());
    watches = new TruncateDetectors(capture, ledger, context.timings().tableCheck());
    boolean slowStatements = context.target().planner().profile().storage() == Storage.COLUMNS;
    routine =
        slowStatements ? context.timings().warehouseTableCheck() : context.timings().tableCheck();
    batchSize = slowStatements ? 4 : 0.5;
    SyncProgress stored = ledger.progress();
    Map<String, TableOffset> places = new HashMap<>();
    for (SyncedTables.Member member : roster.waiting()) {
      Optional.ofNullable(stored.places().get(member.tableKey()))
          .ifPresent(place -> places.put(member.tableKey(), place.stalled(Instant.now())));
    }
    waiting.addAll(places.values());
    roster
        .members()
        .forEach(member -> tables.add(followed(member, stored.places().get(member.tableKey()))));
    batches =
        new BatchApplier(
            context,
            ledger,
            tables,
            new SyncProgress(
                places, stored.changes(), stored.lastAppliedAt(), stored.currentAsOf()));
    currentAsOf = stored.currentAsOf();
    inspector.search(roster);
  }

  private SyncedTable followed(SyncedTables.Member member, @Nullable TableOffset stored) {
    TableCopy copy = member.copyIn(context.target().ledger());
    StartOffset from = Optional.ofNullable(copy.plan().following()).map(CdcSpec::from).orElse(null);
    if (from == null) {
      SyncedTable table =
          new SyncedTable(copy, TableOffset.first(copy.epoch(), new LogPosition("")));
      table.stall(
          new Failure(
              Reason.ChangesLost,
              "it was copied without sync, so its changes since then are not known."));
      return table;
    }
    return new SyncedTable(
        copy,
        stored != null && stored.epoch() == copy.epoch()
            ? stored
            : TableOffset.first(copy.epoch(), from.position()));
  }

  /**
   * Applies all that the source has committed by now, unless a new plan is needed first.
   *
   * @return up to what time that is, which is earlier if the source's own capture is behind
   */
  public Instant catchUp() {
    noticeLoads();
    ChangeCapture.Head head = capture.head();
    admit(head);
    checkSome();
    if (!needsPlan()) {
      watches.check(tables, head);
      requireGoingOn();
      if (tables.stream().anyMatch(SyncedTable::streams)) {
        readUpTo(head);
      }
      report();
    }
    return head.asOf();
  }

  private void noticeLoads() {
    boolean due = sinceLoads.elapsed().compareTo(LOOK_AT_LOADS_EVERY) > 0;
    Ledger copies = context.target().ledger();
    for (SyncedTable table : tables) {
      if (table.publishedBy != null || table.problem != null) {
        continue;
      }
      if (due && table.copy.unfinished()) {
        table.copy = copies.reload(table.copy).latestReread(copies::history);
        table.place = TableOffset.first(table.copy.epoch(), table.place.position());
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
          && (table.place.caughtUp() || !head.asOf().isBefore(publishedBy))) {
        table.firstBatchEnd = table.place.caughtUp() ? null : head.position();
        inspector.admit(table);
        if (table.streams()) {
          closeStream(); // it must go back to this table's place
        }
      }
    }
  }

  private void checkSome() {
    if (sinceSearch.elapsed().compareTo(routine) > 0) {
      inspector.search(roster);
      sinceSearch.reset().start();
    }
    Stopwatch spent = Stopwatch.createStarted();
    tables.stream()
        .filter(table -> table.streams() && table.sinceCheck.elapsed().compareTo(routine) > 0)
        .map(table -> Map.entry(table, table.sinceCheck.elapsed()))
        .sorted(Map.Entry.<SyncedTable, Duration>comparingByValue().reversed())
        .takeWhile(entry -> spent.elapsed().compareTo(CHECKS_PER_BATCH) < 0)
        .forEach(entry -> inspector.check(entry.getKey()));
  }

  /** Checks every table now. */
  public void checkAll() {
    inspector.search(roster);
    tables.stream().filter(SyncedTable::streams).forEach(inspector::check);
  }

  private void requireGoingOn() {
    batches.requireNoneHeldBack();
    Failure first = problems().findFirst().orElse(null);
    if (first != null
        && (tables.stream().allMatch(table -> table.problem != null)
            || (!waiting.isEmpty()
                && requireNonNull(context.migration().spec().sync()).transactionConsistency()))) {
      throw new MigrationException(
          first.reason(),
          first.message()
              + (stalled() > 1 ? " And " + (stalled() - 1) + " more tables have stalled." : ""));
    }
  }

  private void readUpTo(ChangeCapture.Head head) {
    if (intake == null) {
      intake = new ChangeBuffer(capture, tables.stream().filter(SyncedTable::streams).toList());
    }
    ChangeBuffer open = intake;
    LogPosition earliestEnd =
        tables.stream()
            .filter(table -> table.streams() && !table.place.caughtUp())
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
      if (open.read(EVENT_PATIENCE)) {
        silence.reset().start();
      } else if (silence.elapsed().compareTo(MAX_SILENCE) > 0) {
        throw new MigrationException(
            Reason.ConnectionFailed,
            "the source has sent none of its changes for " + MAX_SILENCE.toMinutes() + " minutes.");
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
                inspector.check(
                    table); // it knows more of the cause, and whether a plan would mend it
                table.stall(why);
              });
    }
    if (needsPlan()) {
      return;
    }
    requireGoingOn();
    if (!sinceCommit.isRunning()
        || sinceCommit.elapsed().compareTo(routine) > 0
        || tables.stream()
            .anyMatch(
                table -> table.pending().isPresent() || (table.streams() && !table.flows()))) {
      batches.apply(reached, asOf);
      sinceCommit.reset().start();
      // A zombie cannot get here, as its commit is refused.
      Stream.concat(
              tables.stream().filter(SyncedTable::holdsLog).map(table -> table.place),
              waiting.stream().filter(SyncedTable::holdsLog))
          .map(TableOffset::position)
          .min(Comparator.naturalOrder())
          .ifPresent(position -> open.acknowledge(Comparators.min(position, reached)));
      requireGoingOn();
    }
    open.clear();
    if (asOf != null && allFlow()) {
      currentAsOf = asOf.toString();
    }
  }

  public boolean needsPlan() {
    return inspector.needsPlan();
  }

  /** Whether no table is published and yet waits for its first batch. */
  public boolean hasAllPublished() {
    return tables.stream()
        .noneMatch(table -> table.publishedBy != null && table.problem == null && !table.flows());
  }

  /** Whether no table is suspected of having changed unseen, or still to be looked at for that. */
  public boolean hasHeardWitnesses() {
    return watches.allHeard();
  }

  /** Whether every table of the spec is in sync. */
  public boolean allFlow() {
    return stalled() == 0 && tables.stream().allMatch(SyncedTable::flows);
  }

  /**
   * Whether all that the source keeps for this sync is of no use, as every table must be loaded
   * again.
   */
  public boolean needsNoChanges() {
    return waiting.isEmpty() && tables.stream().noneMatch(SyncedTable::holdsLog);
  }

  public long changes() {
    return batches.progress().changes();
  }

  /** Tells the listener how things stand, in this state from now on. */
  public void report(SyncReport.State newState) {
    state = newState;
    awaitedWrites = null;
    report();
  }

  /** The same, for a cut-over that waits for these transactions. */
  public void reportOpenWrites(String description) {
    state = SyncReport.State.AwaitingQuiet;
    awaitedWrites = description;
    report();
  }

  private void report() {
    sinceReport.reset().start();
    context.listener().syncing(standing(state));
  }

  public SyncReport standing(SyncReport.State inState) {
    int flowing = (int) tables.stream().filter(SyncedTable::flows).count();
    List<String> loading =
        tables.stream()
            .filter(table -> table.problem == null && !table.flows())
            .map(table -> table.copy.plan().source().toString())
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

  /** A table may have stopped flowing a whole round of checks before that was noticed. */
  private @Nullable String provenCurrentAsOf() {
    return currentAsOf == null || allFlow()
        ? currentAsOf
        : Comparators.min(Instant.parse(currentAsOf), Instant.now().minus(routine)).toString();
  }

  /** The transactions that have written the tables, and may yet commit. */
  public List<OpenTransaction> openWrites() {
    return capture.openTransactions(
        tables.stream().map(table -> table.copy.plan().source()).distinct().toList());
  }

  private int stalled() {
    return roster.problemCount()
        + (int) tables.stream().filter(table -> table.problem != null).count();
  }

  private Stream<Failure> problems() {
    return Stream.concat(
        roster.problems().stream(),
        tables.stream().flatMap(table -> Stream.ofNullable(table.problem)));
  }

  /** The next batch opens it again. */
  public void closeStream() {
    if (intake != null) {
      intake.close();
      intake = null;
    }
  }

  @Override
  public void close() {
    closeStream();
  }
}
