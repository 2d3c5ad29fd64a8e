package io.tableferry.worker.model;

import io.tableferry.api.Partitioning;
import io.tableferry.contract.RunPlan;
import io.tableferry.contract.Unit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Groups copies into units of work, so that small tables share pods. */
public final class UnitPacker {
  private static final int MAX_PACKED_TABLES = 250;
  private static final long MAX_PACKED_WORK = 2_000_000;
  private static final int TABLES_PER_INDEX = 25;
  private static final long WORK_PER_INDEX = 250_000;

  private UnitPacker() {}

  /**
   * The copies of one unit. Its partitions are numbered in the order of the copies.
   *
   * @param indexes how many copy tasks the partitions are divided among
   */
  public record Pack(List<TableCopy> copies, int indexes) {
    /** Every partition of the unit, in the order in which its tasks take them. */
    public List<Part> parts() {
      return copies.stream()
          .flatMap(
              copy ->
                  IntStream.range(0, copy.plan().partitions().count())
                      .mapToObj(partition -> new Part(copy, partition)))
          .toList();
    }

    Pack plus(Pack other) {
      return new Pack(
          Stream.concat(copies.stream(), other.copies.stream()).toList(),
          Math.min(indexes + other.indexes, Partitioning.MAX_COUNT));
    }

    public Unit outline(int number) {
      String more = copies.size() == 1 ? "" : " and " + (copies.size() - 1) + " more";
      long rows = copies.stream().mapToLong(copy -> copy.plan().reading().estimatedRows()).sum();
      String name = copies.get(0).plan().source() + more;
      return new Unit(number, name, copies.size(), parts().size(), indexes, rows);
    }
  }

  public static List<Pack> pack(List<TableCopy> copies) {
    List<Pack> packs = new ArrayList<>();
    List<TableCopy> small = new ArrayList<>();
    // Largest first, so that the run does not end waiting for one long table.
    for (TableCopy copy :
        copies.stream()
            .sorted(Comparator.comparingLong(each -> -each.plan().reading().size().work()))
            .toList()) {
      if (copy.plan().partitions().count() > 1) {
        packs.add(new Pack(List.of(copy), copy.plan().partitions().count()));
        continue;
      }
      small.add(copy);
      if (small.size() == MAX_PACKED_TABLES || work(small) >= MAX_PACKED_WORK) {
        packs.add(shared(small));
        small.clear();
      }
    }
    if (!small.isEmpty()) {
      packs.add(shared(small));
    }
    return atMost(RunPlan.MAX_UNITS, packs);
  }

  private static Pack shared(List<TableCopy> small) {
    long indexes = 1 + (small.size() - 1) / TABLES_PER_INDEX + work(small) / WORK_PER_INDEX;
    return new Pack(List.copyOf(small), (int) Math.min(indexes, small.size()));
  }

  private static List<Pack> atMost(int limit, List<Pack> packs) {
    List<Pack> merged = new ArrayList<>(packs.subList(0, Math.min(limit, packs.size())));
    for (int index = limit; index < packs.size(); index++) {
      merged.set(index % limit, merged.get(index % limit).plus(packs.get(index)));
    }
    return merged;
  }

  private static long work(List<TableCopy> copies) {
    return copies.stream().mapToLong(copy -> copy.plan().reading().size().work()).sum();
  }

  public record Part(TableCopy copy, int partition) {}
}
