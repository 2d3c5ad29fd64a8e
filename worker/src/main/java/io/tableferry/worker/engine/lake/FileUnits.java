package io.tableferry.worker.engine.lake;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.contract.Step;
import io.tableferry.worker.engine.Stored;
import io.tableferry.worker.engine.Units;
import io.tableferry.worker.engine.store.FileStore;
import io.tableferry.worker.engine.store.StoredFile;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Hold;
import io.tableferry.worker.plan.Identity;
import io.tableferry.worker.plan.Packing;
import io.tableferry.worker.plan.Share;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Units as files: one record for a plan, and a series for the hold of each unit. */
final class FileUnits implements Units {
  private record CopyRef(String tableKey, long epoch) {}

  private record StoredUnit(List<CopyRef> copies, int indexes) {}

  private record StoredPlan(List<StoredUnit> units) {}

  private final FileStore store;
  private final String folder;
  private final FileLedger ledger;
  private final Map<String, Series<Hold>> holds = new ConcurrentHashMap<>();

  FileUnits(FileStore store, String folder, FileLedger ledger) {
    this.store = store;
    this.folder = folder;
    this.ledger = ledger;
  }

  @Override
  public String store(List<Packing.Pack> units, List<Copy> owingKeys) {
    String json =
        Stored.write(
            new StoredPlan(
                units.stream()
                    .map(
                        unit ->
                            new StoredUnit(
                                unit.copies().stream()
                                    .map(copy -> new CopyRef(copy.tableKey(), copy.epoch()))
                                    .toList(),
                                unit.indexes()))
                    .toList()));
    String planId = Identity.hash(List.of(json));
    store.createIfAbsent(planFile(planId), json.getBytes(UTF_8));
    return planId;
  }

  /** Files have no foreign keys. */
  @Override
  public boolean owesKeys(String planId) {
    return false;
  }

  @Override
  public List<Copy> owingKeys(String planId) {
    return List.of();
  }

  @Override
  public Packing.Pack unit(Step step) {
    StoredFile file =
        store
            .find(planFile(step.planId()))
            .filter(found -> ledger.exists())
            .orElseThrow(
                () ->
                    new MigrationException(
                        Reason.TargetChanged,
                        "The ledger in "
                            + store.url(folder)
                            + " no longer holds this run's plan. Retry the migration to plan it again."));
    StoredUnit unit = Stored.read(store.text(file), StoredPlan.class).units().get(step.unit());
    return new Packing.Pack(
        unit.copies().stream()
            .map(ref -> ledger.copy(ref.tableKey(), ref.epoch()))
            .map(ledger::orItsReread)
            .toList(),
        unit.indexes());
  }

  @Override
  public Hold hold(Step step) {
    return latest(holds(step).read());
  }

  @Override
  public boolean anyHold(String planId) {
    int units =
        store
            .find(planFile(planId))
            .map(file -> Stored.read(store.text(file), StoredPlan.class).units().size())
            .orElse(0);
    return IntStream.range(0, units)
        .anyMatch(unit -> !hold(new Step(Step.Kind.Hold, planId, unit)).equals(Hold.NONE));
  }

  @Override
  public void setHold(Step step, Hold hold) {
    change(step, any -> true, hold);
  }

  @Override
  public void swapHold(Step step, Hold from, Hold to) {
    change(step, from::equals, to);
  }

  private void change(Step step, Predicate<Hold> from, Hold to) {
    Series<Hold> series = holds(step);
    List<Hold> seen;
    do {
      seen = series.read();
    } while (from.test(latest(seen))
        && !latest(seen).equals(to)
        && !series.append(seen.size(), to));
  }

  private static Hold latest(List<Hold> all) {
    return all.isEmpty() ? Hold.NONE : all.get(all.size() - 1);
  }

  private Series<Hold> holds(Step step) {
    return holds.computeIfAbsent(
        folder + step.planId() + "/hold-" + step.unit() + "/",
        name -> new Series<>(store, name, Hold.class));
  }

  @Override
  public void setShares(Step step, int index, List<Share> shares) {
    store.createIfAbsent(
        sharesFolder(step.planId()) + step.unit() + "/" + index + "/record.json",
        Stored.write(new Share.OfTask(shares)).getBytes(UTF_8));
  }

  @Override
  public List<Share> shares(Step step) {
    return store.list(sharesFolder(step.planId()) + step.unit() + "/").stream()
        .flatMap(file -> Stored.read(store.text(file), Share.OfTask.class).shares().stream())
        .toList();
  }

  @Override
  public void forgetShares(String planId) {
    store.deleteAll(sharesFolder(planId));
  }

  private String sharesFolder(String planId) {
    return folder + planId + "/shares/";
  }

  private String planFile(String planId) {
    return folder + planId + "/units/record.json";
  }
}
