package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.api.Verify;
import io.tableferry.contract.RunPlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UnitPackerTest {
  private static List<TableCopy> copies(int count, long rows, int partitions) {
    Column key = new Column("n", ColumnType.of(ColumnType.Kind.INTEGER), false, "int");
    Partitions cut =
        Partitions.cut(
            key,
            new Partitions.Bounds(BigDecimal.ONE, BigDecimal.valueOf(rows)),
            partitions,
            false);
    return IntStream.range(0, count)
        .mapToObj(number -> new TableName("s", "t" + number))
        .map(
            name ->
                TablePlan.of(
                    new ReadSpec(
                        ConnectionType.valueOf("PostgreSQL"),
                        SourceRelation.of(name),
                        null,
                        "",
                        cut,
                        rows,
                        0,
                        null),
                    new ColumnMapping(List.of(), 0),
                    name,
                    Verify.Checksum))
        .map(
            plan ->
                new TableCopy(
                    plan.source().name(), 1, TableCopy.State.Copying, "", "", "", plan, null, null))
        .toList();
  }

  @Test
  void smallTablesShareTheirPods() {
    List<UnitPacker.Pack> packs = UnitPacker.pack(copies(1000, 100, 1));

    assertThat(packs).hasSize(4).allMatch(pack -> pack.indexes() == 10);
  }

  @Test
  void anyNumberOfLargeTablesFitsTheUnitsOfAStatus() {
    List<TableCopy> copies = copies(450, 8_000_000, 4);

    List<UnitPacker.Pack> packs = UnitPacker.pack(copies);

    assertThat(packs)
        .hasSize(RunPlan.MAX_UNITS)
        .flatMap(UnitPacker.Pack::copies)
        .containsExactlyInAnyOrderElementsOf(copies);
  }
}
