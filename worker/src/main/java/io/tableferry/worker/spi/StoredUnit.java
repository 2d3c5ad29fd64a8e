package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.UnitPacker;
import java.util.List;
import java.util.function.BiFunction;

/** The JSON form of a unit, which is a set of copies that the same steps load and publish. */
public record StoredUnit(List<CopyRef> copies, int indexes) {
  /** The key of a copy in the ledger. */
  public record CopyRef(String tableKey, long epoch) {
    public static CopyRef of(TableCopy copy) {
      return new CopyRef(copy.tableKey(), copy.epoch());
    }
  }

  public static StoredUnit of(UnitPacker.Pack unit) {
    return new StoredUnit(unit.copies().stream().map(CopyRef::of).toList(), unit.indexes());
  }

  /** Reads the unit's copies from the ledger. If a table was copied again, takes the new copy. */
  public UnitPacker.Pack load(Ledger ledger, BiFunction<String, Long, TableCopy> byKey) {
    return new UnitPacker.Pack(
        copies.stream()
            .map(ref -> byKey.apply(ref.tableKey(), ref.epoch()).latestReread(ledger::history))
            .toList(),
        indexes);
  }
}
