package io.tableferry.worker.support.jdbc.ledger;

import com.google.common.collect.Maps;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Step;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.PartialChecksum;
import io.tableferry.worker.model.SnapshotLease;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import io.tableferry.worker.spi.FailedCopies;
import io.tableferry.worker.spi.StoredUnit;
import io.tableferry.worker.spi.UnitStore;
import io.tableferry.worker.support.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Stores units as rows of the ledger's table {@code units}. */
record SqlUnitStore(Session session, SqlLedger ledger) implements UnitStore {
  /** The unit number of the row that lists the copies that still need foreign keys. */
  private static final int OWING_KEYS = -1;

  /** Partial checksums are stored under a second plan ID, with unit_no = unit * 1000 + task. */
  private static final int TASKS_PER_UNIT = 1000;

  /**
   * Failures are stored under a third plan ID, with unit_no = unit * 100,000 + the table's place.
   */
  private static final int TABLES_PER_UNIT = 100_000;

  private static final String ONE = " WHERE plan_id = ? AND unit_no = ?";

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
    String select = "SELECT unit_no FROM " + units() + " WHERE plan_id = ?";
    return ledger.locked(
        () -> {
          // The plan ID is a hash of the units, so a unit that is already stored is identical.
          session.query(select, row -> row.getInt(1), planId).forEach(members::remove);
          members.forEach((unit, json) -> session.execute(insert(), planId, unit, json));
          return planId;
        });
  }

  private Optional<StoredUnit> storedUnit(String planId, int unit) {
    String sql = "SELECT members FROM " + units() + ONE;
    return session.first(
        sql, row -> LedgerJson.read(row.getString(1), StoredUnit.class), planId, unit);
  }

  @Override
  public boolean owesKeys(String planId) {
    return storedUnit(planId, OWING_KEYS).isPresent();
  }

  @Override
  public List<TableCopy> owingKeys(String planId) {
    return storedUnit(planId, OWING_KEYS).map(unit -> ledger.load(unit).copies()).orElse(List.of());
  }

  @Override
  public UnitPacker.Pack unit(Step step) {
    if (!ledger.exists()) {
      throw ledger.lost();
    }
    return ledger.load(storedUnit(step.planId(), step.unit()).orElseThrow(ledger::lost));
  }

  @Override
  public SnapshotLease lease(Step step) {
    String sql = "SELECT hold_state FROM " + units() + ONE + " AND hold_state IS NOT NULL";
    return session
        .first(sql, SqlUnitStore::lease, step.planId(), step.unit())
        .orElse(SnapshotLease.NONE);
  }

  @Override
  public boolean anyLease(String planId) {
    String sql =
        "SELECT hold_state FROM " + units() + " WHERE plan_id = ? AND hold_state IS NOT NULL";
    return !session.query(sql, SqlUnitStore::lease, planId).stream()
        .allMatch(SnapshotLease.NONE::equals);
  }

  private static SnapshotLease lease(ResultSet row) throws SQLException {
    return LedgerJson.read(row.getString(1), SnapshotLease.class);
  }

  @Override
  public void setLease(Step step, SnapshotLease lease) {
    ledger.change(leaseUpdate(), LedgerJson.write(lease), step.planId(), step.unit());
  }

  @Override
  public void swapLease(Step step, SnapshotLease from, SnapshotLease to) {
    ledger.change(
        leaseUpdate() + " AND hold_state = ?",
        LedgerJson.write(to),
        step.planId(),
        step.unit(),
        LedgerJson.write(from));
  }

  @Override
  public void setChecksums(Step step, int index, List<PartialChecksum> checksums) {
    replace(
        checksumsId(step.planId()),
        step.unit() * TASKS_PER_UNIT + index,
        LedgerJson.write(new PartialChecksum.OfTask(checksums)));
  }

  @Override
  public List<PartialChecksum> checksums(Step step) {
    return resultsOf(checksumsId(step.planId()), step.unit(), TASKS_PER_UNIT).values().stream()
        .flatMap(json -> LedgerJson.read(json, PartialChecksum.OfTask.class).shares().stream())
        .toList();
  }

  @Override
  public FailedCopies failures(Step step) {
    String id = failuresId(step.planId());
    return new FailedCopies() {
      @Override
      public void add(int place, Failure failure) {
        replace(id, step.unit() * TABLES_PER_UNIT + place, LedgerJson.write(failure));
      }

      @Override
      public Map<Integer, Failure> byPlace() {
        return Maps.transformValues(
            resultsOf(id, step.unit(), TABLES_PER_UNIT),
            json -> LedgerJson.read(json, Failure.class));
      }
    };
  }

  private void replace(String id, int number, String json) {
    ledger.locked(
        () -> {
          ledger.change("DELETE FROM " + units() + ONE, id, number);
          return ledger.change(insert(), id, number, json);
        });
  }

  /** The rows that one unit's tasks have stored under an ID, by their number within the unit. */
  private Map<Integer, String> resultsOf(String id, int unit, int numbersPerUnit) {
    // Keep one row per number. A warehouse enforces no keys, so a repeated task may have two.
    Map<Integer, String> byNumber = new TreeMap<>();
    int first = unit * numbersPerUnit;
    session
        .query(
            "SELECT unit_no, members FROM "
                + units()
                + " WHERE plan_id = ? AND unit_no >= ? AND unit_no < ?",
            row -> Map.entry(row.getInt(1), row.getString(2)),
            id,
            first,
            first + numbersPerUnit)
        .forEach(result -> byNumber.put(result.getKey() - first, result.getValue()));
    return byNumber;
  }

  @Override
  public void deleteResults(String planId) {
    String rows = " FROM " + units() + " WHERE plan_id IN (?, ?)";
    if (session.number("SELECT COUNT(*)" + rows, checksumsId(planId), failuresId(planId)) > 0) {
      ledger.change("DELETE" + rows, checksumsId(planId), failuresId(planId));
    }
  }

  /** Deletes the plans that contain any of these copies, which are all of one table. */
  void forgetPlansOf(List<TableCopy> copies) {
    List<String> refs = copies.stream().map(StoredUnit.CopyRef::of).map(LedgerJson::write).toList();
    List<String> plans =
        session
            .query(
                "SELECT plan_id, members FROM " + units() + " WHERE members LIKE ?",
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
        plans.stream()
            .flatMap(plan -> Stream.of(checksumsId(plan), failuresId(plan), plan))
            .toList());
  }

  private static String checksumsId(String planId) {
    return LedgerKeys.hash(List.of("shares", planId));
  }

  private static String failuresId(String planId) {
    return LedgerKeys.hash(List.of("failures", planId));
  }

  private String leaseUpdate() {
    return "UPDATE " + units() + " SET hold_state = ?" + ONE;
  }

  private String insert() {
    return "INSERT INTO " + units() + " (plan_id, unit_no, members) VALUES (?, ?, ?)";
  }

  private String units() {
    return ledger.table("units");
  }
}
