package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.files.VersionedRecord.Tail;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableCopy.State;
import io.tableferry.worker.model.VerificationResult;
import io.tableferry.worker.rows.Reject;
import io.tableferry.worker.spi.Ledger;
import io.tableferry.worker.spi.LedgerErrors;
import io.tableferry.worker.spi.RunOnceLog;
import io.tableferry.worker.spi.UnitStore;
import io.tableferry.worker.support.staging.StagedFiles;
import io.tableferry.worker.support.storage.FileStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ledger, stored as files. Each table has an append-only log of the changes to its copies. */
final class FileLedger implements Ledger {

  /**
   * How many times a copy's files are deleted to make room for a ledger record on a full disk. Once
   * may not be enough, since running workers may fill the space again.
   */
  private static final int MAX_DELETIONS = 3;

  private final FileStore store;
  private final String folder;
  private final VersionedRecord<Integer> format;
  private final Map<String, VersionedRecord<Change>> tables = new ConcurrentHashMap<>();

  /**
   * One entry in a table's log.
   *
   * @param copies the changed copies, in their new state
   * @param swap set if the change makes a copy Verified
   * @param kept set if the change removes old copies; this list then replaces all earlier changes
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  private record Change(
      List<TableCopy> copies, @Nullable FolderSwap swap, @Nullable List<Change> kept) {}

  FileLedger(FileStore store, String folder) {
    this.store = store;
    this.folder = folder;
    this.format = new VersionedRecord<>(store, folder + "format/", Integer.class);
  }

  @Override
  public boolean exists() {
    List<Integer> versions = format.read();
    LedgerErrors.requireKnownFormat(store.url(folder), versions);
    return !versions.isEmpty();
  }

  @Override
  public void createIfMissing() {
    while (!exists()) {
      format.append(0, FORMAT_VERSION);
    }
  }

  @Override
  public List<TableCopy> history(String tableKey) {
    return copiesAfter(changes(tableKey));
  }

  @Override
  public List<TableCopy> copiesOf(String owner) {
    return FolderNames.listed(store, folder + "tables/")
        .flatMap(key -> history(key).stream())
        .filter(copy -> copy.owner().equals(owner))
        .toList();
  }

  @Override
  public TableCopy reload(TableCopy copy) {
    return copy(copy.tableKey(), copy.epoch());
  }

  TableCopy copy(String tableKey, long epoch) {
    return copyIn(history(tableKey), tableKey, epoch);
  }

  private TableCopy copyIn(List<TableCopy> history, String tableKey, long epoch) {
    for (TableCopy copy : history) {
      if (copy.epoch() == epoch) {
        return copy;
      }
    }
    boolean superseded = history.stream().anyMatch(later -> later.epoch() > epoch);
    throw superseded ? Ledger.lostRace() : log(tableKey).lost();
  }

  @Override
  public boolean begin(TableCopy copy, List<TableCopy> decidedOn) {
    Tail<Change> changes = changes(copy.tableKey());
    if (!copiesAfter(changes).equals(decidedOn)
        || decidedOn.stream().anyMatch(earlier -> earlier.state() == State.Verified)) {
      return false;
    }
    Failure superseded = LedgerErrors.supersededBy(copy);
    Stream<TableCopy> abandoned =
        decidedOn.stream()
            .filter(TableCopy::unfinished)
            .map(earlier -> with(earlier, State.Abandoned, null, superseded));
    return log(copy.tableKey())
        .append(
            changes.seen(),
            new Change(Stream.concat(abandoned, Stream.of(copy)).toList(), null, null));
  }

  @Override
  public void move(TableCopy copy, State from, State to, @Nullable VerificationResult proof) {
    if (!change(with(copy, to, proof, null), from, null)) {
      throw Ledger.lostRace();
    }
  }

  /** Marks the copy Verified. From now on, any worker that finds the copy completes the swap. */
  void commit(TableCopy verified, FolderSwap swap) {
    if (!change(verified, State.Copying, swap)) {
      throw Ledger.lostRace();
    }
  }

  /** The swap that was stored when the copy became Verified, which happens at most once. */
  Optional<FolderSwap> swapOf(TableCopy copy) {
    return swapIn(changes(copy.tableKey()), copy);
  }

  private static Optional<FolderSwap> swapIn(Tail<Change> changes, TableCopy copy) {
    return changes.changes().stream()
        .filter(change -> change.copies().get(0).epoch() == copy.epoch())
        .flatMap(change -> Stream.ofNullable(change.swap()))
        .findFirst();
  }

  @Override
  public boolean abandon(TableCopy copy, Failure why) {
    TableCopy abandoned = with(copy, State.Abandoned, copy.proof(), why);
    for (int deletions = 0; ; deletions++) {
      try {
        return copy.unfinished() && change(abandoned, copy.state(), null);
      } catch (MigrationException e) {
        if (e.reason() != Reason.TargetFull
            || deletions == MAX_DELETIONS
            || reload(copy).state() != State.Copying) {
          throw e;
        }
        // Deleting is safe: the copy cannot be published until it has written its files again.
        stagedFiles(copy.plan().nonce()).delete();
      }
    }
  }

  private boolean change(TableCopy changed, State from, @Nullable FolderSwap swap) {
    VersionedRecord<Change> log = log(changed.tableKey());
    while (true) {
      Tail<Change> changes = changes(changed.tableKey());
      if (copyIn(copiesAfter(changes), changed.tableKey(), changed.epoch()).state() != from) {
        return false;
      }
      if (log.append(changes.seen(), new Change(List.of(changed), swap, null))) {
        return true;
      }
    }
  }

  @Override
  public void addRejects(TableCopy copy, List<Reject> rejects) {
    store.createIfAbsent(
        rejectsOf(copy) + "rejects.json", LedgerJson.write(rejects).getBytes(UTF_8));
  }

  private String rejectsOf(TableCopy copy) {
    return folder + "rejects/" + FolderNames.of(copy.plan().target()) + copy.epoch() + "/";
  }

  /** Earlier records are skipped, not deleted: a frozen worker could reuse a deleted number. */
  @Override
  public void forget(List<TableCopy> copies, List<String> runOnceScopes) {
    copies.forEach(copy -> store.deleteAll(rejectsOf(copy)));
    String tableKey = copies.get(0).tableKey();
    while (true) {
      Tail<Change> changes = changes(tableKey);
      List<Change> kept =
          copiesAfter(changes).stream()
              .filter(copy -> copies.stream().noneMatch(old -> old.epoch() == copy.epoch()))
              .map(copy -> new Change(List.of(copy), swapIn(changes, copy).orElse(null), null))
              .toList();
      if (log(tableKey).append(changes.seen(), new Change(List.of(), null, kept))) {
        return;
      }
    }
  }

  @Override
  public UnitStore units() {
    return new FileUnits(store, folder + "plans/", this);
  }

  @Override
  public RunOnceLog runOnceLog() {
    return new RunOnceLog() {
      @Override
      public Set<String> done(String scope) {
        return FolderNames.listed(store, folder + "runs/" + scope + "/")
            .collect(Collectors.toSet());
      }

      @Override
      public void record(Entry entry) {
        store.createIfAbsent(
            folder + "runs/" + entry.scope() + "/" + entry.id() + "/run.json",
            LedgerJson.write(Map.of("description", entry.description())).getBytes(UTF_8));
      }
    };
  }

  private VersionedRecord<Change> log(String tableKey) {
    return tables.computeIfAbsent(
        tableKey,
        key -> new VersionedRecord<>(store, folder + "tables/" + key + "/", Change.class));
  }

  private Tail<Change> changes(String tableKey) {
    Tail<Change> tail = log(tableKey).readFromLast(change -> change.kept() != null);
    return new Tail<>(
        tail.changes().stream()
            .flatMap(change -> change.kept() == null ? Stream.of(change) : change.kept().stream())
            .toList(),
        tail.seen());
  }

  private static List<TableCopy> copiesAfter(Tail<Change> changes) {
    Map<Long, TableCopy> byEpoch = new TreeMap<>();
    changes
        .changes()
        .forEach(change -> change.copies().forEach(copy -> byEpoch.put(copy.epoch(), copy)));
    return List.copyOf(byEpoch.values());
  }

  private static TableCopy with(
      TableCopy copy, State state, @Nullable VerificationResult proof, @Nullable Failure failure) {
    return new TableCopy(
        copy.tableKey(),
        copy.epoch(),
        state,
        copy.owner(),
        copy.runId(),
        copy.identity(),
        copy.plan(),
        proof,
        failure);
  }

  /** A copy's unpublished files, in the ledger's folder. The nonce is the ID of the copy's plan. */
  StagedFiles stagedFiles(String nonce) {
    return StagedFiles.toKeep(store, folder + "staged/" + nonce);
  }
}
