package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.Partitions;
import io.tableferry.worker.model.RowSelection;
import io.tableferry.worker.model.SourceRelation;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Source;
import io.tableferry.worker.spi.SourceTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** For any keys and any count, the partitions hold each row once. */
@Tag("slow")
class PartitionCoverTest {
  /** Each type with SQL for a value of it from a whole number, i. */
  private static final List<List<String>> TYPES =
      List.of(
          List.of("bigint", "i * i * i * 1000003"),
          List.of("numeric", "CASE WHEN i = 3 THEN 'NaN' ELSE round(i / 7.0, abs(i % 4)::int) END"),
          List.of("real", "CASE i WHEN 2 THEN 'NaN' WHEN 1 THEN '-0' ELSE i / 10.0::float8 END"),
          List.of("float8", "CASE i WHEN 2 THEN 'Infinity' ELSE exp(i % 600 * 1.0::float8) END"),
          List.of("boolean", "i > 0"),
          List.of("uuid", "md5(i::text)"),
          List.of("bytea", "substring(sha256(i::text::bytea) FOR abs(i % 3)::int)"),
          List.of(
              "date", "CASE WHEN i = 2 THEN '-infinity' ELSE DATE '0001-01-01' + i::int * 300 END"),
          List.of(
              "timestamptz", "TIMESTAMPTZ '2023-10-29 01:00+00' + i * INTERVAL '1 microsecond'"),
          List.of("time", "TIME '00:00' + i * INTERVAL '61.5 seconds'"),
          List.of("char(6)", "$text"),
          List.of("text COLLATE \"C\"", "$text"),
          List.of("text COLLATE \"und-x-icu\"", "$text || repeat('z', 2000 * (i % 9 = 0)::int)"),
          List.of("varchar(9) COLLATE $S.blind", "$text"));

  private static final String TEXT =
      "translate(abs(i)::text, '0123456789', E'aA\\'\\\\ é\\n🙂-\\uFFFD')";

  private final Random random = new Random(3);

  @Test
  void everyRowIsInExactlyOnePartition(@TempDir Path folder) {
    Scenario it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
    Database database = Postgres.SERVER.database();
    database.execute(
        "CREATE COLLATION %s.blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            .formatted(it.sourceSchema));
    int composite = 0;
    try (Source source = it.openSource()) {
      for (int round = 0; round < 56; round++) {
        int rows = List.of(0, 1, 7, 60, 300, 300, 300, 5000).get(random.nextInt(8));
        String setUp =
            table(it.inSource("t" + round), rows, round)
                .replace("$text", TEXT)
                .replace("$S", it.sourceSchema);
        database.execute(setUp);
        SourceRelation table = SourceRelation.of(new TableName(it.sourceSchema, "t" + round));

        Partitions partitions =
            LedgerJson.read(LedgerJson.write(cut(source, table)), Partitions.class);

        assertThat(ids(source, table, partitions))
            .as(setUp)
            .isEqualTo(LongStream.rangeClosed(1, rows).boxed().toList());
        composite += partitions.method().contains(",") ? 1 : 0;
      }
    }
    assertThat(composite).as("rounds that were cut on several columns").isGreaterThan(10);
  }

  private String table(String name, int rows, int round) {
    List<String> columns = new ArrayList<>();
    List<String> values = new ArrayList<>();
    List<String> index = new ArrayList<>();
    for (int column = random.nextInt(3); column >= 0; column--) {
      List<String> type =
          TYPES.get(column == 0 ? round % TYPES.size() : random.nextInt(TYPES.size()));
      int spread = List.of(1, 3, 20, 2000).get(random.nextInt(column == 0 ? 4 : 3));
      double nulls = List.of(0.0, 0.0, 0.1, 0.7, 0.7, 1.0).get(random.nextInt(6));
      columns.add("k" + column + " " + type.get(0) + (nulls == 0 ? " NOT NULL" : ""));
      values.add(
          "(SELECT CASE WHEN random() >= %s THEN (%s)::%s END FROM (SELECT (power(random(), 2) * %d - %d)::bigint + 0 * id AS i OFFSET 0) r)"
              .formatted(
                  nulls,
                  type.get(1),
                  type.get(0).replaceFirst(" COLLATE.*", ""),
                  spread,
                  spread / 9));
      index.add("k" + column + (random.nextBoolean() ? " DESC" : ""));
    }
    return "SELECT setseed(%s); CREATE TABLE %s (%s, id int); INSERT INTO %2$s SELECT %s, id FROM generate_series(1, %d) id;"
            .formatted(
                random.nextDouble(),
                name,
                String.join(", ", columns),
                String.join(", ", values),
                rows)
        + (random.nextInt(4) == 0
            ? ""
            : "CREATE INDEX ON %s (%s)".formatted(name, String.join(", ", index)));
  }

  private Partitions cut(Source source, SourceRelation table) {
    SourceTable shape = source.catalog().describe(table);
    RowSelection rows = new RowSelection(table, null, null);
    List<Column> keys = shape.columns().subList(0, shape.columns().size() - 1);
    int way = random.nextInt(8);
    PartitionSearch search =
        new PartitionSearch(
            source,
            rows,
            source.statistics().estimate(rows, keys),
            source.statistics().layout(table, shape),
            shape,
            way == 0 ? List.of() : keys, // with no column to choose, the ranges are physical
            2 + random.nextInt(30),
            true,
            1);
    return way == 1 ? search.on(keys.get(0)) : search.anywhere(true);
  }

  private static List<Long> ids(Source source, SourceRelation table, Partitions partitions) {
    List<Column> id =
        List.of(new Column("id", ColumnType.of(ColumnType.Kind.INTEGER), true, "integer"));
    List<Long> ids = new ArrayList<>();
    Batch batch = new Batch(1);
    for (int partition = 0; partition < partitions.count(); partition++) {
      try (RowReader reader =
          source.read(new RowSelection(table, null, partitions.range(partition)), id)) {
        while (reader.read(batch)) {
          IntStream.range(0, batch.size()).forEach(row -> ids.add(batch.column(0).longAt(row)));
        }
      }
    }
    Collections.sort(ids);
    return ids;
  }
}
