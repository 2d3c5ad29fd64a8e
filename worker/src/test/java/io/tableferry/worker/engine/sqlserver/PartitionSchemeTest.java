package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.CreatedTables;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PartitionSchemeTest {
  @TempDir Path folder;

  /** Both sides share a database, so target.names gives the target's objects their own names. */
  @Test
  void aTableGetsItsFunctionAndSchemeUnlessTheTargetHasOthersOfThoseNames() {
    Scenario it = new Scenario(SqlServer.SERVER, SqlServer.SERVER, folder);
    CreatedTables tables = new CreatedTables(it);
    String id = "x" + it.sourceSchema.replaceAll("[^a-z]", "");
    it.targetOptions = ", names: SnakeCase";
    tables.inSource(
        "CREATE PARTITION FUNCTION %sByDay (datetime) AS RANGE RIGHT FOR VALUES ('20200102', '2021-03-04T05:06:07.003')"
            .formatted(id),
        "CREATE PARTITION SCHEME %1$sOnDays AS PARTITION %1$sByDay ALL TO ([PRIMARY])"
            .formatted(id),
        "CREATE TABLE $.sale (id int NOT NULL, Sold datetime NOT NULL, n int) ON %sOnDays (Sold)"
            .formatted(id),
        "ALTER TABLE $.sale ADD CONSTRAINT pk PRIMARY KEY CLUSTERED (id, Sold)",
        "ALTER TABLE $.sale ADD CONSTRAINT one UNIQUE NONCLUSTERED (id) ON [PRIMARY]",
        "CREATE INDEX aligned ON $.sale (n)",
        "CREATE INDEX apart ON $.sale (n, id) ON [PRIMARY]",
        "INSERT INTO $.sale VALUES (1, '20200601', 2)",
        "CREATE PARTITION FUNCTION %sByN (int) AS RANGE LEFT FOR VALUES (10)".formatted(id),
        "CREATE PARTITION SCHEME %1$sOnN AS PARTITION %1$sByN ALL TO ([PRIMARY])".formatted(id),
        "CREATE TABLE $.other (n int) ON %sOnN (n)".formatted(id));
    tables.accept(
        "CREATE PARTITION FUNCTION %s_by_n (int) AS RANGE RIGHT FOR VALUES (10)".formatted(id));

    assertThat(it.run("name: '*'").assertSucceeded().out())
        .contains("other: not carried over: partitioning [the target has a different partition")
        .doesNotContain("sale: not carried");
    assertThat(it.run("name: sale, targetName: again").assertSucceeded().out())
        .doesNotContain("not carried");

    assertThat(
            tables.query(
                """
                SELECT i.name, f.boundary_value_on_right, CONVERT(varchar(30), CAST(v.value AS datetime), 121) FROM sys.indexes i
                JOIN sys.partition_schemes s ON s.data_space_id = i.data_space_id
                JOIN sys.partition_functions f ON f.function_id = s.function_id
                JOIN sys.partition_range_values v ON v.function_id = f.function_id AND v.boundary_id = 2
                WHERE i.object_id = OBJECT_ID('$.sale') AND f.name = '%s_by_day' ORDER BY i.name"""
                    .formatted(id)))
        .containsExactly("aligned|1|2021-03-04 05:06:07.003", "pk|1|2021-03-04 05:06:07.003");
    assertThat(tables.indexes("sale")).containsExactlyInAnyOrder("pk", "one", "aligned", "apart");
  }
}
