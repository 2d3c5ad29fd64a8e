package io.tableferry.worker.engine.jdbc;

import io.tableferry.contract.Step;
import io.tableferry.worker.engine.Stored;
import io.tableferry.worker.engine.Units;
import io.tableferry.worker.plan.Copy;
import io.tableferry.worker.plan.Hold;
import io.tableferry.worker.plan.Identity;
import io.tableferry.worker.plan.Packing;
import io.tableferry.worker.plan.Share;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Units as rows of the ledger. */
final class SqlUnits implements Units {
  /** In place of a unit's number, marks the copies whose foreign keys a plan is to add. */
  private static final int OWING_KEYS = -1;

  /** Shares are rows under another ID than their plan's, numbered by unit and then by task. */
  private static final int SHARES_PER_UNIT = 1000;

  private record CopyRef(String tableKey, long epoch) {}

  private record StoredUnit(List<CopyRef> copies, int indexes) {}

  private final Session session;
  private final SqlLedger ledger;

  SqlUnits(Session session, SqlLedger ledger) {
    this.session = session;
    this.ledger = ledger;
  }

  @Override
  public String store(List<Packing.Pack> units, List<Copy> owingKeys) {
    Map<Integer, String> members = new TreeMap<>();
    for (Packing.Pack unit : units) {
      members.put(members.size(), members(unit.copies(), unit.indexes()));
    }
    if (!owingKeys.isEmpty()) {
      members.put(OWING_KEYS, members(owingKeys, 0));
    }
    String planId = Identity.hash(List.copyOf(members.values()));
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

  private static String members(List<Copy> copies, int indexes) {
    return Stored.write(
        new StoredUnit(
            copies.stream().map(copy -> new CopyRef(copy.tableKey(), copy.epoch())).toList(),
            indexes));
  }

  private Optional<StoredUnit> storedUnit(String planId, int unit) {
    return session
        .strings(
            "SELECT members FROM " + ledger.table("units") + " WHERE plan_id = ? AND unit_no = ?",
            planId,
            unit)
        .stream()
        .findFirst()
        .map(json -> Stored.read(json, StoredUnit.class));
  }

  @Override
  public boolean owesKeys(String planId) {
    return storedUnit(planId, OWING_KEYS).isPresent();
  }

  @Override
  public List<Copy> owingKeys(String planId) {
    return storedUnit(planId, OWING_KEYS).stream()
        .flatMap(unit -> unit.copies().stream())
        .map(ref -> ledger.copy(ref.tableKey(), ref.epoch()))
        .map(ledger::orItsReread)
        .toList();
  }

  @Override
  public Packing.Pack unit(Step step) {
    if (!ledger.exists()) {
      throw ledger.lost();
    }
    StoredUnit unit = storedUnit(step.planId(), step.unit()).orElseThrow(ledger::lost);
    return new Packing.Pack(
        unit.copies().stream()
            .map(ref -> ledger.copy(ref.tableKey(), ref.epoch()))
            .map(ledger::orItsReread)
            .toList(),
        unit.indexes());
  }

  @Override
  public Hold hold(Step step) {
    return session
        .query(
            "SELECT hold_state FROM "
                + ledger.table("units")
                + " WHERE plan_id = ? AND unit_no = ? AND hold_state IS NOT NULL",
            row -> Stored.read(row.getString(1), Hold.class),
            step.planId(),
            step.unit())
        .stream()
        .findFirst()
        .orElse(Hold.NONE);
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
        .anyMatch(json -> !Stored.read(json, Hold.class).equals(Hold.NONE));
  }

  @Override
  public void setHold(Step step, Hold hold) {
    ledger.change(holdUpdate(), Stored.write(hold), step.planId(), step.unit());
  }

  @Override
  public void swapHold(Step step, Hold from, Hold to) {
    ledger.change(
        holdUpdate() + " AND hold_state = ?",
        Stored.write(to),
        step.planId(),
        step.unit(),
        Stored.write(from));
  }

  @Override
  public void setShares(Step step, int index, List<Share> shares) {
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
              Stored.write(new Share.OfTask(shares)));
        });
  }

  @Override
  public List<Share> shares(Step step) {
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
        .flatMap(json -> Stored.read(json, Share.OfTask.class).shares().stream())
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
  void forgetPlansOf(List<Copy> copies) {
    List<String> refs =
        copies.stream()
            .map(copy -> Stored.write(new CopyRef(copy.tableKey(), copy.epoch())))
            .toList();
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
    return Identity.hash(List.of("shares", planId));
  }

  private String holdUpdate() {
    return "UPDATE "
        + ledger.table("units")
        + " SET hold_state = ? WHERE plan_id = ? AND unit_no = ?";
  }
}
