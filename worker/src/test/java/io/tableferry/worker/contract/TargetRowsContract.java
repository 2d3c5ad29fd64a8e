package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.cli.Nights;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Existing data that every SQL target must keep, unless the spec allows its loss. */
@Tag("slow")
public abstract class TargetRowsContract extends RouteTest {
  protected static final String T = "name: t";

  @Test
  void aScheduleInModeCreateReplacesOnlyWhatItPublished() throws Exception {
    it.sourceTable("t", "id int, v int", "1, 1", "2, 2");
    it.spec.put("verify", "Count");
    it.run(T).assertSucceeded();
    Nights nights = new Nights(it);
    it.source.database().execute("DELETE FROM " + it.inSource("t") + " WHERE id = 2");
    nights.next(T).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|1");

    it.target.database().execute("DELETE FROM " + it.inTarget("t"));
    it.target.insert(it.inTarget("t"), List.of("9, 9"));
    nights.next(T).assertFailed(Reason.TargetNotEmpty, "has been changed", "target.mode: Replace");
    assertThat(it.targetRows("t")).containsExactly("9|9");
  }

  @Test
  void anEmptySourceEmptiesNoTableUnlessThatIsAllowed() {
    it.sourceTable("t", "id int");
    it.targetTable("t", "id int", "1");
    it.mode = "Replace";

    it.run(T).assertFailed(Reason.TargetNotEmpty, "target.allow: [EmptySource]");
    assertThat(it.targetRows("t")).containsExactly("1");
    assertThat(it.workTables()).isEmpty();

    it.targetOptions = ", allow: [EmptySource]";
    it.run(T).assertSucceeded();
    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  void replaceClearsNoFilledColumnUnlessThatIsAllowed() {
    it.sourceTable("t", "id int", "2");
    it.targetTable("t", "id int, remark int, unused int", "1, 7, NULL");
    it.mode = "Replace";

    Outcome refused = it.run(T);
    refused.assertFailed(Reason.TargetIncompatible, "column remark", "[ClearedColumns]");
    assertThat(refused.err()).doesNotContain("unused");
    assertThat(it.targetRows("t")).containsExactly("1|7|<null>");

    it.targetOptions = ", allow: [ClearedColumns]";
    assertThat(it.run(T).assertSucceeded().out()).contains("column remark is not copied");
    assertThat(it.targetRows("t")).containsExactly("2|<null>|<null>");
  }

  /** Runs a migration that leaves target.schema to its default. */
  protected final Outcome runIntoTheSourcesSchema(String schema, String table) throws Exception {
    Path manifest = it.manifest(table);
    Files.writeString(
        manifest,
        Files.readString(manifest)
            .replace("schema: " + it.targetSchema + ", ", "")
            .replace(it.sourceSchema, schema));
    return Outcome.ofCli("run", "-f", manifest.toString());
  }
}
