package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Scenario;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SqlServerSelfCopyTest {
  private static final Map<String, String> PRIMARY =
      Map.of(
          "server_name", "one",
          "name", "erp",
          "database_id", "5",
          "create_date", "2020",
          "service_broker_guid", "AB",
          "group_database_id", "CD");

  @Test
  void aTableIsNotCopiedFromAViewOrAQueryOfItself(@TempDir Path folder) {
    Scenario it = new Scenario(SqlServer.SERVER, SqlServer.SERVER, folder);
    it.mode = "Replace";
    it.targetTable("t", "id int", "1", "2");
    String some = "SELECT id FROM " + it.inTarget("t") + " WHERE id = 1";
    it.source.database().execute("CREATE VIEW " + it.inSource("v") + " AS " + some);

    it.run("name: v, targetName: t").assertFailed(Reason.InvalidSpec, "is itself a source");
    it.run("name: t, query: " + Scenario.yaml(some))
        .assertFailed(Reason.InvalidSpec, "is itself a source");
    it.run("name: v").assertSucceeded();
    assertThat(it.targetRows("t")).hasSize(2);
  }

  @Test
  void replicasAndSnapshotsMirrorADatabaseAndARestoredCopyDoesNot() {
    assertThat(mirrors(Map.of())).isFalse();
    assertThat(mirrors(Map.of("server_name", "one", "name", "erp"))).isFalse();
    assertThat(mirrors(Map.of("updateability", "READ_ONLY", "is_read_only", "1"))).isFalse();
    assertThat(mirrors(Map.of("source_database_id", "5"))).isFalse();

    assertThat(mirrors(Map.of("server_name", "one", "source_database_id", "5"))).isTrue();
    assertThat(mirrors(Map.of("group_database_id", "CD"))).isTrue();
    assertThat(mirrors(Map.of("is_in_standby", "1"))).isTrue();
    assertThat(mirrors(Map.of("updateability", "READ_ONLY", "is_read_only", "0"))).isTrue();
  }

  private static boolean mirrors(Map<String, String> beyondARestoredCopy) {
    Map<String, String> fields =
        new HashMap<>(
            Map.of(
                "server_name", "two",
                "name", "copy",
                "create_date", "2021",
                "service_broker_guid", "AB"));
    fields.putAll(beyondARestoredCopy);
    return new DatabaseOrigin(fields).mirrors(new DatabaseOrigin(PRIMARY));
  }
}
