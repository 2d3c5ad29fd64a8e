package io.tableferry.worker.contract;

import static io.tableferry.worker.TestMain.TIMINGS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.tableferry.contract.Reason;
import io.tableferry.worker.cli.Cli;
import io.tableferry.worker.runtime.Timings;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.stream.Stream;

/** How a run of the CLI ended. */
public record Outcome(int exitCode, String out, String err) {

  public static Outcome ofCli(String... arguments) {
    return ofCli(TIMINGS, arguments);
  }

  public static Outcome ofCli(Timings timings, String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int exitCode =
        Cli.run(
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            timings,
            arguments);
    return new Outcome(exitCode, out.toString(UTF_8), err.toString(UTF_8));
  }

  @CanIgnoreReturnValue
  public Outcome assertSucceeded() {
    assertThat(exitCode).as(toString()).isZero();
    assertThat(errors()).isEmpty();
    return this;
  }

  /** Standard error without the final warnings about replication slots that remain. */
  private String errors() {
    return err.replaceFirst("(?m)(^warning: \\S+: Replication slot .*\\R)+\\z", "");
  }

  /**
   * Asserts that the error is one line, with the reason and these words, and names no Java
   * exception.
   */
  @CanIgnoreReturnValue
  public Outcome assertFailed(Reason reason, String... words) {
    assertThat(errors())
        .as(toString())
        .hasLineCount(1)
        .contains(": " + reason + ": ")
        .doesNotContain("Exception");
    Stream.of(words).forEach(word -> assertThat(errors()).containsIgnoringCase(word));
    assertThat(exitCode).isEqualTo(reason.isTransient() ? 1 : 3);
    return this;
  }

  /** Asserts a permanent failure with one line of error for each of these texts, in any order. */
  @CanIgnoreReturnValue
  public Outcome assertFailures(String... texts) {
    assertThat(errors()).as(toString()).hasLineCount(texts.length).doesNotContain("Exception");
    for (String text : texts) {
      assertThat(errors().lines())
          .as(toString())
          .filteredOn(line -> line.contains(text))
          .hasSize(1);
    }
    assertThat(exitCode).isEqualTo(3);
    return this;
  }

  /**
   * Asserts that the JSON report's last table is published, and has a timing for every partition.
   */
  public void assertReports(long rows, int partitions) throws IOException {
    JsonNode tables = new ObjectMapper().readTree(assertSucceeded().out()).at("/0/tables");
    JsonNode table = tables.get(tables.size() - 1);
    assertThat(table.get("state").asText()).isEqualTo("Published");
    assertThat(table.at("/proof/rows").asLong()).isEqualTo(rows);
    assertThat(table.at("/proof/digest").asText()).hasSize(32).isNotEqualTo("0".repeat(32));
    assertThat(table.at("/timeline"))
        .hasSize(partitions)
        .allMatch(timing -> timing.get("bytes").asLong() > 0);
  }
}
