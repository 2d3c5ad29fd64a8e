package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.spi.FailedCopies;
import io.tableferry.worker.spi.LedgerErrors;
import io.tableferry.worker.spi.StoredUnit;
import io.tableferry.worker.spi.UnitStore;
import io.tableferry.worker.support.storage.FileStore;
import io.tableferry.worker.support.storage.StoredFile;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Stores units as files: one record for each plan, and a log for each unit's snapshot lease. */
final class FileUnits implements UnitStore {
  private record StoredPlan(List<StoredUnit> units) {}

  private record StoredFailure(int place, Failure failure) {}

  private final FileStore store;
  private final String folder;
  private final FileLedger ledger;
  private final Map<String, VersionedRecord<SnapshotLease>> leases = new ConcurrentHashMap<>();

  FileUnits(FileStore store, String folder, FileLedger ledger) {
    this.store = store;
    this.folder = folder;
    this.ledger = ledger;
  }

  @Override
  public String store(List<UnitPacker.Pack> units, List<TableCopy> owingKeys) {
    String json = LedgerJson.write(new StoredPlan(units.stream().map(StoredUnit::of).toList()));
    String planId = LedgerKeys.hash(List.of(json));
    store.createIfAbsent(planFile(planId), json.getBytes(UTF_8));
    return planId;
  }

  /** Always false: files have no foreign keys to add after the publish. */
  @Override
  public boolean owesKeys(String planId) {
    return false;
  }

  @Override
  public List<TableCopy> owingKeys(String planId) {
    return List.of();
  }

  @Override
  public UnitPacker.Pack unit(Step step) {
    StoredFile file =
        store
            .find(planFile(step.planId()))
            .filter(found -> ledger.exists())
            .orElseThrow(() -> LedgerErrors.planLost(store.url(folder)));
    return LedgerJson.read(file.text(store), StoredPlan.class)
        .units()
        .get(step.unit())
        .load(ledger, ledger::copy);
  }

  @Override
  public SnapshotLease lease(Step step) {
    return latest(leases(step).read());
  }

  @Override
  public boolean anyLease(String planId) {
    int units =
        store
            .find(planFile(planId))
            .map(file -> LedgerJson.read(file.text(store), StoredPlan.class).units().size())
            .orElse(0);
    return IntStream.range(0, units)
        .anyMatch(
            unit -> !lease(new Step(Step.Kind.Hold, planId, unit)).equals(SnapshotLease.NONE));
  }

  @Override
  public void setLease(Step step, SnapshotLease hold) {
    change(step, any -> true, hold);
  }

  @Override
  public void swapLease(Step step, SnapshotLease from, SnapshotLease to) {
    change(step, from::equals, to);
  }

  private void change(Step step, Predicate<SnapshotLease> from, SnapshotLease to) {
    VersionedRecord<SnapshotLease> log = leases(step);
    List<SnapshotLease> seen;
    do {
      seen = log.read();
    } while (from.test(latest(seen)) && !latest(seen).equals(to) && !log.append(seen.size(), to));
  }

  private static SnapshotLease latest(List<SnapshotLease> all) {
    return all.isEmpty() ? SnapshotLease.NONE : all.get(all.size() - 1);
  }

  private VersionedRecord<SnapshotLease> leases(Step step) {
    return leases.computeIfAbsent(
        folder + step.planId() + "/hold-" + step.unit() + "/",
        name -> new VersionedRecord<>(store, name, SnapshotLease.class));
  }

  @Override
  public void setChecksums(Step step, int index, List<PartialChecksum> shares) {
    store.createIfAbsent(
        sharesFolder(step.planId()) + step.unit() + "/" + index + "/record.json",
        LedgerJson.write(new PartialChecksum.OfTask(shares)).getBytes(UTF_8));
  }

  @Override
  public List<PartialChecksum> checksums(Step step) {
    return store.list(sharesFolder(step.planId()) + step.unit() + "/").stream()
        .flatMap(
            file ->
                LedgerJson.read(file.text(store), PartialChecksum.OfTask.class).shares().stream())
        .toList();
  }

  @Override
  public FailedCopies failures(Step step) {
    String failures = sharesFolder(step.planId()) + "failed-" + step.unit() + "/";
    return new FailedCopies() {
      @Override
      public void add(int place, Failure failure) {
        store.createIfAbsent(
            failures + place + "/record.json",
            LedgerJson.write(new StoredFailure(place, failure)).getBytes(UTF_8));
      }

      @Override
      public Map<Integer, Failure> byPlace() {
        return store.list(failures).stream()
            .map(file -> LedgerJson.read(file.text(store), StoredFailure.class))
            .collect(
                Collectors.toMap(
                    StoredFailure::place, StoredFailure::failure, (one, other) -> one));
      }
    };
  }

  @Override
  public void deleteResults(String planId) {
    store.deleteAll(sharesFolder(planId));
  }

  private String sharesFolder(String planId) {
    return folder + planId + "/shares/";
  }

  private String planFile(String planId) {
    return folder + planId + "/units/record.json";
  }
}
