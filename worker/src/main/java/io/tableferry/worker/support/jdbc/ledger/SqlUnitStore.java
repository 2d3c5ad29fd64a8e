package io.tableferry.worker.support.jdbc.ledger;

import io.tableferry.contract.Step;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.spi.StoredUnit;
import io.tableferry.worker.spi.UnitStore;
import io.tableferry.worker.support.jdbc.Session;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Units as rows of the ledger. */
final class SqlUnitStore implements UnitStore {
  /** In place of a unit's number, marks the copies whose foreign keys a plan is to add. */
  private static final int OWING_KEYS = -1;

  /** Shares are rows under another ID than their plan's, numbered by unit and then by task. */
  private static final int SHARES_PER_UNIT = 1000;

  private final Session session;
  private final SqlLedger ledger;

  SqlUnitStore(Session session, SqlLedger ledger) {
    this.session = session;
    this.ledger = ledger;
  }

  @Override
  public String store(List<UnitPacker.Pack> units, List<TableCopy> owingKeys) {
    Map<Integer, String> members = new TreeMap<>();
    for (UnitPacker.Pack unit : units) {
      members.put(members.size(), LedgerJson.write(StoredUnit.of(unit)));
    }
    if (!owingKeys.isEmpty()) {
      members.put(OWING_KEYS, LedgerJson.write(StoredUnit.of(new UnitPacker.Pack(owingKeys, 0))));
    }
    String planId = LedgerKeys.hash(List.copyOf(members.values()));
    return ledger.locked(
        () -> {
          // A unit that is stored twice is the same both times.
          Set<Integer> stored =
              Set.copyOf(
                  session.query(
                      "SELECT unit_no FROM " + ledger.table("units") + " WHERE plan_id = ?",
                      row -> row.getInt(1),
                      planId));
          members.forEach(
              (unit, json) -> {
                if (!stored.contains(unit)) {
                  session.execute(
                      "INSERT INTO "
                          + ledger.table("units")
                          + " (plan_id, unit_no, members) VALUES (?, ?, ?)",
                      planId,
                      unit,
                      json);
                }
              });
          return planId;
        });
  }

  private Optional<StoredUnit> storedUnit(String planId, int unit) {
    return session
        .strings(
            "SELECT members FROM " + ledger.table("units") + " WHERE plan_id = ? AND unit_no = ?",
            planId,
            unit)
        .stream()
        .findFirst()
        .map(json -> LedgerJson.read(json, StoredUnit.class));
  }

  @Override
  public boolean owesKeys(String planId) {
    return storedUnit(planId, OWING_KEYS).isPresent();
  }

  @Override
  public List<TableCopy> owingKeys(String planId) {
    return storedUnit(planId, OWING_KEYS)
        .map(unit -> unit.load(ledger, ledger::copy).copies())
        .orElse(List.of());
  }

  @Override
  public UnitPacker.Pack unit(Step step) {
    if (!ledger.exists()) {
      throw ledger.lost();
    }
    return storedUnit(step.planId(), step.unit())
        .orElseThrow(ledger::lost)
        .load(ledger, ledger::copy);
  }

  @Override
  public SnapshotLease hold(Step step) {
    return session
        .query(
            "SELECT hold_state FROM "
                + ledger.table("units")
                + " WHERE plan_id = ? AND unit_no = ? AND hold_state IS NOT NULL",
            row -> LedgerJson.read(row.getString(1), SnapshotLease.class),
            step.planId(),
            step.unit())
        .stream()
        .findFirst()
        .orElse(SnapshotLease.NONE);
  }

  @Override
  public boolean anyHold(String planId) {
    return session
        .strings(
            "SELECT hold_state FROM "
                + ledger.table("units")
                + " WHERE plan_id = ? AND hold_state IS NOT NULL",
            planId)
        .stream()
        .anyMatch(json -> !LedgerJson.read(json, SnapshotLease.class).equals(SnapshotLease.NONE));
  }

  @Override
  public void setHold(Step step, SnapshotLease hold) {
    ledger.change(holdUpdate(), LedgerJson.write(hold), step.planId(), step.unit());
  }

  @Override
  public void swapHold(Step step, SnapshotLease from, SnapshotLease to) {
    ledger.change(
        holdUpdate() + " AND hold_state = ?",
        LedgerJson.write(to),
        step.planId(),
        step.unit(),
        LedgerJson.write(from));
  }

  @Override
  public void setShares(Step step, int index, List<PartialChecksum> shares) {
    String id = sharesId(step.planId());
    int number = step.unit() * SHARES_PER_UNIT + index;
    ledger.locked(
        () -> {
          ledger.change(
              "DELETE FROM " + ledger.table("units") + " WHERE plan_id = ? AND unit_no = ?",
              id,
              number);
          return ledger.change(
              "INSERT INTO "
                  + ledger.table("units")
                  + " (plan_id, unit_no, members) VALUES (?, ?, ?)",
              id,
              number,
              LedgerJson.write(new PartialChecksum.OfTask(shares)));
        });
  }

  @Override
  public List<PartialChecksum> shares(Step step) {
    // A warehouse enforces no keys, so a task that ran twice at once may have two rows.
    Map<Integer, String> byTask = new TreeMap<>();
    session
        .query(
            "SELECT unit_no, members FROM "
                + ledger.table("units")
                + " WHERE plan_id = ? AND unit_no >= ? AND unit_no < ?",
            row -> Map.entry(row.getInt(1), row.getString(2)),
            sharesId(step.planId()),
            step.unit() * SHARES_PER_UNIT,
            (step.unit() + 1) * SHARES_PER_UNIT)
        .forEach(task -> byTask.put(task.getKey(), task.getValue()));
    return byTask.values().stream()
        .flatMap(json -> LedgerJson.read(json, PartialChecksum.OfTask.class).shares().stream())
        .toList();
  }

  @Override
  public void forgetShares(String planId) {
    String rows = " FROM " + ledger.table("units") + " WHERE plan_id = ?";
    if (session.number("SELECT COUNT(*)" + rows, sharesId(planId)) > 0) {
      ledger.change("DELETE" + rows, sharesId(planId));
    }
  }

  /** Removes the plans that these copies of one table were part of. */
  void forgetPlansOf(List<TableCopy> copies) {
    List<String> refs = copies.stream().map(StoredUnit.CopyRef::of).map(LedgerJson::write).toList();
    List<String> plans =
        session
            .query(
                "SELECT plan_id, members FROM " + ledger.table("units") + " WHERE members LIKE ?",
                row -> Map.entry(row.getString(1), row.getString(2)),
                "%" + copies.get(0).tableKey() + "%")
            .stream()
            .filter(unit -> refs.stream().anyMatch(unit.getValue()::contains))
            .map(Map.Entry::getKey)
            .distinct()
            .toList();
    ledger.deleteAll("finishes", "plan_id", plans);
    ledger.deleteAll(
        "units",
        "plan_id",
        plans.stream().flatMap(plan -> Stream.of(sharesId(plan), plan)).toList());
  }

  private static String sharesId(String planId) {
    return LedgerKeys.hash(List.of("shares", planId));
  }

  private String holdUpdate() {
    return "UPDATE "
        + ledger.table("units")
        + " SET hold_state = ? WHERE plan_id = ? AND unit_no = ?";
  }
}
