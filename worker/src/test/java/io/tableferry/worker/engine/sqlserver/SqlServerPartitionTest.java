package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.PartitionContract;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.model.KeySample;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.spi.Source;
import java.util.List;
import org.junit.jupiter.api.Test;

class SqlServerPartitionTest extends PartitionContract {
  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Test
  void textAndGuidsAreCutInTheServersOrder() {
    List<String> codes = List.of("7up", "apple", "Berry", "cocoa", "Date", "éclair", "Yam", "zest");
    List<String> guids =
        List.of(
            "f0000000-0000-0000-0000-000000000001",
            "10000000-0000-0000-0000-000000000002",
            "80000000-0000-0000-0000-000000000003");
    it.sourceTable(
        "sku",
        "code nvarchar(12) COLLATE Latin1_General_CI_AS PRIMARY KEY",
        codes.stream().map(source()::literal).toList());
    it.sourceTable(
        "badge", "g uniqueidentifier PRIMARY KEY", guids.stream().map(source()::literal).toList());

    it.run("name: sku, partitioning: {count: 4}", "name: badge, partitioning: {count: 3}")
        .assertSucceeded();

    assertThat(sizes("sku")).containsExactly(2L, 2L, 2L, 2L);
    assertThat(sizes("badge")).containsExactly(1L, 1L, 1L);
    assertThat(it.targetRows("sku")).containsExactlyInAnyOrderElementsOf(codes);
    assertThat(it.targetRows("badge")).containsExactlyInAnyOrderElementsOf(guids);
  }

  @Test
  void boundsOfEveryTypeAreExact() {
    assertEachValueCanBeABound(
        "bit | 0; 1",
        "decimal(38,38) | .00000000000000000000000000000000000001; .00000000000000000000000000000000000002",
        "real | 0.1; 0.3",
        "float | 0.1; 1e-300",
        "varchar(4) | '€'; 'a-b'; 'ab'",
        "varchar(4) COLLATE Japanese_CI_AS | N'東'; N'京'",
        "varbinary(2) | 0x01; 0x80",
        "date | '0001-01-01'; '1582-10-09'",
        "time(6) | '00:00:00'; '23:59:59.999999'",
        "datetime | '2022-02-28T08:00:00.003'; '2022-02-28T08:00:00.007'; '2022-02-28T08:00:00.010'",
        "datetime2(6) | '2023-03-26 02:30:00.000001'; '2023-03-26 02:30:00.000002'");
  }

  @Test
  void aViewIsCutUnaskedOnlyIfItAndAllBelowItGiveTheSameRowsEachTime() {
    it.sourceTable("t", "n int");
    String view = "CREATE VIEW %s AS SELECT %s n FROM %s";
    source()
        .database()
        .execute(
            view.formatted(it.inSource("plain"), "", it.inSource("t")),
            view.formatted(it.inSource("some_rows"), "TOP (5)", it.inSource("t")),
            view.formatted(it.inSource("on_top"), "", it.inSource("some_rows")));

    try (Source open = it.openSource()) {
      assertThat(List.of("plain", "some_rows", "on_top"))
          .map(name -> SourceRelation.of(new TableName(it.sourceSchema, name)))
          .map(
              relation ->
                  open.statistics()
                      .layout(relation, open.catalog().describe(relation))
                      .repeatable())
          .containsExactly(true, false, false);
    }
  }

  @Test
  void aTableOfManyPagesIsEstimatedAndCutFromSomeOfThem() {
    it.sourceTable("t", "n int PRIMARY KEY, pad char(900)");
    it.sourceTable("d", "n int", Scenario.numbers(0, 159));
    source()
        .database()
        .execute(
            "INSERT INTO %s SELECT 160 * a.n + b.n, 'x' FROM %2$s a CROSS JOIN %2$s b WHERE a.n < 150"
                .formatted(it.inSource("t"), it.inSource("d")));
    SourceRelation table = SourceRelation.of(new TableName(it.sourceSchema, "t"));

    try (Source open = it.openSource()) {
      List<Column> key = open.catalog().describe(table).columns().subList(0, 1);
      assertThat(
              open.statistics().estimate(new RowSelection(table, "n <= 12000", null), key).rows())
          .isBetween(9000L, 15_000L);
      RowSelection all = new RowSelection(table, null, null);
      KeySample sample =
          open.statistics()
              .keySampler()
              .orElseThrow()
              .sample(all, key, open.statistics().estimate(all, key), 2);
      assertThat(sample.seen()).isBetween(2000L, 8000L);
      assertThat(open.count(new RowSelection(table, null, sample.cut(null).partitions().range(0))))
          .isBetween(9000L, 15_000L);
    }
  }
}
