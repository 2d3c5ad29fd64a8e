package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.common.base.Splitter;
import io.tableferry.api.IntegrationRuntimeSpec;
import io.tableferry.api.TableMigrationSpec;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.postgres.Postgres;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Batch;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.rows.RowReader;
import io.tableferry.worker.spi.Engines;
import io.tableferry.worker.spi.Target;
import io.tableferry.worker.spi.cdc.ChangeApplier;
import io.tableferry.worker.spi.cdc.TableChanges;
import io.tableferry.worker.spi.cdc.TableFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How every SQL target must apply a sync's batches. A real copy publishes the tables first. */
@Tag("slow")
public abstract class ApplierContract extends RouteTest {
  private final List<Target> opened = new ArrayList<>();
  protected Migration migration;

  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @AfterEach
  protected void closeTargets() {
    opened.forEach(Target::close);
  }

  @Test
  protected void aTableThatLeavesNoRoomToStageItsChangesIsRefusedInPlanning() {
    int most = target().database().type().equals("PostgreSQL") ? 1600 : 1024;
    it.sourceTable(
        "wide",
        IntStream.range(1, most)
            .mapToObj(n -> ", c" + n + " int")
            .collect(Collectors.joining("", "id int PRIMARY KEY", "")));
    it.spec.put("sync", "{mode: Continuous}");
    it.run("name: wide").assertFailed(Reason.TargetIncompatible, "too wide for a sync", "Omit");
    assertThat(it.targetTables()).isEmpty();
  }

  @Test
  protected void batchesDeleteWriteKeepAndTruncateAndCommitWithTheirEntries() {
    it.sourceTable(
        "t",
        "id int NOT NULL, n int, body text(20)",
        "1, 10, 'one'",
        "2, 20, 'two'",
        "3, 30, 'three'",
        "4, 40, 'four'");
    it.sourceTable("u", "a int NOT NULL, b text(5) NOT NULL, n int", "1, 'x', 1", "1, 'y', 2");
    assertThat(replica().entries()).as("with no ledger").isEmpty();
    publish("t", "u");
    ChangeApplier replica = replica();
    assertThat(replica.entries()).as("before a claim").isEmpty();
    assertThat(replica.problems()).isEmpty();
    assertThat(problems(replica, "t")).isEmpty();
    replica.claim(1);
    assertThat(replica.entries()).isEmpty();

    replica.commit(
        List.of(
            changes("t", "1|-|-|D", "9|-|-|D", "2|21|-|W", "5|50|it's ü|W"),
            changes("u", List.of(0, 1), false, "1|x|-|D", "2|y|3|W")),
        Map.of("t", "first", "u", "it's ü"));
    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder("2|21|<null>", "3|30|three", "4|40|four", "5|50|it's ü");
    assertThat(it.targetRows("u")).containsExactlyInAnyOrder("1|y|2", "2|y|3");

    // Rows 3 and 4 swap their keys. Row 5 gets the key 6, and key 5 is deleted.
    replica.commit(
        List.of(
            changes(
                "t",
                "3|41|-|K001|4",
                "4|-|-|K011|3",
                "6|-|new|K010|5",
                "5|-|-|D|-",
                "2|22|-|K001|2",
                "7|70|-|W|-")),
        Map.of("t", "second"));
    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder(
            "2|22|<null>", "3|41|four", "4|30|three", "6|50|new", "7|70|<null>");
    assertThat(replica().entries()).isEqualTo(Map.of("t", "second", "u", "it's ü"));

    TableFailure lacking =
        failure(
            replica, changes("u", List.of(0, 1), true), changes("t", "2|0|x|W|-", "8|1|-|K001|99"));
    assertThat(lacking.table().table().name()).isEqualTo("t");
    assertThat(lacking.failure().reason()).isEqualTo(Reason.TargetChanged);
    assertThat(failure(replica, changes("t", "-|1|x|W")).failure().message())
        .contains("key column id is NULL");
    assertThat(it.targetRows("t")).hasSize(5).contains("2|22|<null>");
    assertThat(it.targetRows("u")).hasSize(2);

    replica.commit(
        List.of(changes("u", List.of(0, 1), true), changes("t", List.of(0), true, "2|1|anew|W")),
        Map.of());
    replica.commit(List.of(), Map.of("u", "third"));
    assertThat(it.targetRows("t")).containsExactly("2|1|anew");
    assertThat(it.targetRows("u")).isEmpty();

    replica.discard();
    replica.discard();
    assertThat(replica.leftovers()).isEmpty();
    assertThat(it.workTables()).isEmpty();
    assertThat(replica.entries()).isEqualTo(Map.of("t", "second", "u", "third"));
    it.name = "other";
    assertThat(replica().entries()).as("another migration's").isEmpty();
  }

  @Test
  protected void onlyTheWriterThatStartedLastWritesAndOnlyTheCopyThatItFollows() {
    it.sourceTable("t", "id int NOT NULL, n int", "1, 10");
    publish("t");
    TableChanges stale = changes("t", "1|-1|W");
    ChangeApplier earlier = replica();
    earlier.claim(1);
    earlier.commit(List.of(changes("t", "1|11|W")), Map.of("t", "earlier"));
    ChangeApplier later = replica();
    later.claim(2);

    assertFenced(earlier, stale);
    assertThat(catchThrowableOfType(MigrationException.class, () -> replica().claim(1)).reason())
        .isEqualTo(Reason.Superseded);
    assertThat(it.targetRows("t")).containsExactly("1|11");
    later.commit(List.of(changes("t", "1|12|W")), Map.of("t", "later"));

    it.mode = "Replace";
    it.spec.put("runId", "again");
    publish("t");
    assertThat(failure(later, stale).failure().reason()).isEqualTo(Reason.TargetChanged);
    assertThat(it.targetRows("t")).containsExactly("1|10");
    later.commit(List.of(changes("t", "1|13|W")), Map.of());
    assertThat(it.targetRows("t")).containsExactly("1|13");
    assertThat(later.entries()).isEqualTo(Map.of("t", "later"));
  }

  /**
   * Asserts that the applier is fenced. Its first commit may fail only because its session was
   * ended.
   */
  protected void assertFenced(ChangeApplier replica, TableChanges changes) {
    Supplier<Reason> commit =
        () ->
            catchThrowableOfType(
                    MigrationException.class,
                    () -> replica.commit(List.of(changes), Map.of("t", "zombie")))
                .reason();
    assertThat(commit.get()).isIn(Reason.Superseded, Reason.ConnectionFailed);
    assertThat(commit.get()).isEqualTo(Reason.Superseded);
  }

  protected void publish(String... tables) {
    it.run(Stream.of(tables).map(table -> "name: " + table).toArray(String[]::new))
        .assertSucceeded();
  }

  /** A new applier with its own connection, for the scenario's current settings. */
  protected ChangeApplier replica() {
    return openTarget().changeApplier(migration).orElseThrow();
  }

  protected Target openTarget() {
    YAMLMapper yaml = new YAMLMapper();
    try (var documents =
        yaml.readerFor(JsonNode.class).<JsonNode>readValues(it.manifest("name: t").toFile())) {
      List<JsonNode> specs =
          documents.readAll().stream()
              .filter(each -> each.has("spec"))
              .map(each -> each.get("spec"))
              .toList();
      migration =
          Migration.resolve(
              "default",
              it.name,
              yaml.treeToValue(specs.get(1), TableMigrationSpec.class),
              yaml.treeToValue(specs.get(0), IntegrationRuntimeSpec.class));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> login = it.targetLogin.secret();
    Target target =
        Engines.target(
            migration,
            (secret, key) ->
                Optional.ofNullable(
                    (secret.equals("lake") ? it.staging.secret() : login).get(key)));
    opened.add(target);
    return target;
  }

  /** The table's latest copy in the ledger. */
  protected TableCopy copy(String table) {
    try (Target target = openTarget()) {
      List<TableCopy> history =
          target
              .ledger()
              .history(
                  LedgerKeys.ofTable(
                      target.catalog().canonical(new TableName(it.targetSchema, table))));
      return history.get(history.size() - 1);
    }
  }

  protected List<String> problems(ChangeApplier replica, String table) {
    TablePlan plan = copy(table).plan();
    return replica.problems(plan.target(), plan.targetColumns());
  }

  /** Commits a batch that must fail and store no sync entry. Returns the failure. */
  protected TableFailure failure(ChangeApplier replica, TableChanges... tables) {
    TableFailure failure =
        catchThrowableOfType(
            TableFailure.class, () -> replica.commit(List.of(tables), Map.of("failed", "yes")));
    assertThat(failure).isNotNull();
    assertThat(replica.entries()).doesNotContainKey("failed");
    return failure;
  }

  /** Changes whose key is the first column. */
  protected TableChanges changes(String table, String... rows) {
    return changes(table, List.of(0), false, rows);
  }

  /**
   * Each row is laid out as {@link TableChanges} says: integers and text, joined by |, with - for
   * NULL.
   */
  protected TableChanges changes(
      String table, List<Integer> key, boolean truncated, String... rows) {
    TableCopy copy = copy(table);
    List<Column> columns = copy.plan().targetColumns();
    List<List<String>> values = Stream.of(rows).map(Splitter.on('|')::splitToList).toList();
    boolean keeps = rows.length > 0 && values.get(0).size() > columns.size() + 1;
    return new TableChanges(
        copy,
        columns,
        key,
        truncated,
        keeps,
        rows.length,
        () ->
            rows(
                rows.length,
                (batch, row) -> {
                  for (int place = 0; place < values.get(row).size(); place++) {
                    String value = values.get(row).get(place);
                    int beyond = place - columns.size();
                    if (value.equals("-")) {
                      batch.column(place).setNull();
                    } else if (beyond != 0
                        && columns.get(beyond < 0 ? place : key.get(beyond - 1)).type().family()
                            == ColumnType.Family.INTEGER) {
                      batch.column(place).setLong(Long.parseLong(value));
                    } else {
                      batch.column(place).setText(value);
                    }
                  }
                }));
  }

  protected static RowReader rows(int count, ObjIntConsumer<Batch> setter) {
    return new RowReader() {
      private int next;

      @Override
      public boolean read(Batch batch) {
        batch.clear();
        for (; next < count && !batch.full(); batch.endRow()) {
          setter.accept(batch, next++);
        }
        return batch.size() > 0;
      }

      @Override
      public void close() {}
    };
  }
}
