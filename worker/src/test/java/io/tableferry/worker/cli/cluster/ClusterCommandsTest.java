package io.tableferry.worker.cli.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * With a script in place of kubectl, for what the test cluster cannot show: it serves no logs. The
 * cluster test PluginTest has the real kubectl.
 */
class ClusterCommandsTest {
  @TempDir Path folder;

  @BeforeEach
  void standIn() throws IOException {
    Files.writeString(
        folder.resolve("kubectl"),
        """
        #!/bin/sh
        cd "$(dirname "$0")"
        echo "$*" >>calls
        case "$1" in
          logs) echo "line of $2" ;;
          get|patch) cat "${2%%.*}" && if [ -f "${2%%.*}.next" ]; then mv "${2%%.*}.next" "${2%%.*}"; fi ;;
          *) exit 1 ;;
        esac
        """);
    assertThat(folder.resolve("kubectl").toFile().setExecutable(true)).isTrue();
  }

  @Test
  void statusHasABarForEachUnit() throws IOException {
    answer("tablemigrations", migration("Copying", "", ""));
    answer(
        "migrationruns",
        """
        {"status": {"plan": {"id": "p", "alreadyPublished": {"tables": 3, "partitions": 3, "rows": 30}, "units": [
          {"number": 0, "label": "s.done", "partitions": 2, "indexes": 2, "estimatedRows": 5},
          {"number": 1, "label": "s.big", "partitions": 8, "indexes": 4, "estimatedRows": 8000},
          {"number": 2, "label": "s.\\u001b[2J", "partitions": 1, "indexes": 1, "estimatedRows": 0},
          {"number": 3, "label": "s.grown", "partitions": 1, "indexes": 1, "estimatedRows": 10}]},
         "copied": {"p-1": {"indexes": "0-1", "rows": 4000}},
         "reports": {"p-0": {"published": {"partitions": 2, "rows": 7}}, "old-2": {"published": {}},
          "p-1": {"copying": {"1": {"index": 1, "partitions": 1, "rows": 1500}, "2": {"index": 2, "partitions": 1, "rows": 2000}}},
          "p-3": {"copying": {"0": {"index": 0, "partitions": 0, "rows": 500}}}}}}
        """);

    String out =
        run("status", "erp", "-n", "shop", "--context", "a b", "--kubeconfig", "own")
            .assertSucceeded()
            .out();

    assertThat(out.replaceAll(" +", " "))
        .isEqualTo(
            """
        erp: Copying. so it is

        TABLE PARTITIONS ROWS STATE
        s.big [###############.....] 75% 5/8 6,000 Copying
        s.grown [###################.] 99% 0/1 500 Copying
        s.?[2J [....................] 0% 0/1 0 Waiting
        s.done [####################] 100% 2/2 7 Published
        3 tables of earlier runs [####################] 100% 3/3 30 Published
        """);
    assertThat(calls())
        .hasSize(2)
        .allMatch(call -> call.endsWith("--namespace=shop --context=a b --kubeconfig=own"));
  }

  @Test
  void aSyncShowsItsLagAndItsStalledTablesAndCanBeRetried() throws IOException {
    answer(
        "tablemigrations",
        """
        {"metadata": {"name": "erp", "generation": 1}, "status": {"observedGeneration": 1, "phase": "Syncing",
          "conditions": [{"type": "Ready", "reason": "TableStalled", "message": "so it is"}],
          "sync": {"lag": "2s", "changes": 1200, "stalled": 2,
            "slot": {"name": "tableferry_ab", "retainedBytes": 1610612736, "maxRetainedBytes": 10737418240},
            "problems": [{"reason": "NotCaptured", "message": "s.t: no"}]}}}
        """);
    assertThat(run("status", "erp").assertSucceeded().out())
        .contains(
            "Lag 2s, 1,200 changes applied",
            "1.5 GiB of log for replication slot tableferry_ab, which is dropped past 10.0 GiB",
            "NotCaptured: s.t: no",
            "1 more stalled",
            "retry erp");
    assertThat(run("retry", "erp").assertSucceeded().out()).contains("is being retried");
  }

  @Test
  void aWatchDoesNotEndOnAStallThatIsBeingRetried() throws IOException {
    answer("tablemigrations", migration("Stalled", "2", "1"));
    answer("tablemigrations.next", migration("Succeeded", "2", "2"));
    answer("migrationruns", "");

    assertThat(run("status", "-w", "erp").assertSucceeded().out())
        .contains("yet to see the latest change", "erp: Succeeded");
  }

  @Test
  void logsFollowPodsThatStartLaterAndPrintEachOnce() throws IOException {
    String plan =
        "{\"metadata\": {\"name\": \"plan\", \"creationTimestamp\": \"1\"}, \"status\": {\"phase\": \"Running\"}}";
    String copy =
        "{\"metadata\": {\"name\": \"copy\", \"creationTimestamp\": \"2\"}, \"status\": {\"phase\": \"Failed\"}}";
    answer("tablemigrations", migration("Planning", "", ""));
    answer("tablemigrations.next", migration("Stalled", "", ""));
    answer("pods", "{\"items\": [" + plan + "]}");
    answer("pods.next", "{\"items\": [" + copy + ", " + plan + "]}");

    assertThat(run("logs", "-f", "erp").assertSucceeded().out().lines())
        .containsExactlyInAnyOrder("[plan] line of plan", "[copy] line of copy");
    assertThat(calls())
        .contains("logs plan --tail=-1 --follow=true", "logs copy --tail=-1 --follow=false");
    assertThat(run("logs", "erp").out().lines())
        .containsExactly("[plan] line of plan", "[copy] line of copy");
  }

  @Test
  void whatDidNotWorkIsSaid() throws IOException {
    assertThat(run("status", "erp"))
        .matches(outcome -> outcome.exitCode() == 1 && outcome.err().contains("tablemigrations"));
    assertThat(run("retry", "--", "--all").exitCode()).isEqualTo(2);
    assertThat(
            Outcome.ofCli("status", "erp", "--kubectl", folder.resolve("absent").toString()).err())
        .contains("cannot be started");

    answer("tablemigrations", migration("Copying", "", ""));
    assertThat(run("suspend", "erp"))
        .matches(outcome -> outcome.exitCode() == 1 && outcome.err().contains("NOT suspended"));

    answer("tablemigrations", "{\"spec\": {\"suspend\": false}}");
    answer("tablemigrations.next", "{\"spec\": {\"suspend\": true}}");
    assertThat(run("suspend", "erp").err()).contains("self-heal");
  }

  private static String migration(String phase, String retry, String handled) {
    return """
        {"metadata": {"name": "erp", "uid": "u", "generation": 1, "annotations": {"tableferry.io/retry": "%s"}},
         "status": {"observedGeneration": 1, "lastHandledRetry": "%s", "run": "erp-1", "phase": "%s",
          "conditions": [{"type": "Ready", "reason": "%s", "message": "so it is"}]}}
        """
        .formatted(retry, handled, phase, phase);
  }

  private void answer(String resource, String json) throws IOException {
    Files.writeString(folder.resolve(resource), json);
  }

  private List<String> calls() throws IOException {
    return Files.readAllLines(folder.resolve("calls"));
  }

  private Outcome run(String command, String... arguments) {
    return Outcome.ofCli(
        Stream.concat(
                Stream.of(command, "--kubectl", folder.resolve("kubectl").toString()),
                Stream.of(arguments))
            .toArray(String[]::new));
  }
}
