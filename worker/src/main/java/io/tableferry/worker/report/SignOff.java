package io.tableferry.worker.report;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.Verify;
import io.tableferry.contract.Failure;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.model.CopyTiming;
import io.tableferry.worker.runtime.Numbers;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a target's ledger proves of a migration, and what it does not. It is also the JSON report.
 *
 * @param problems those that concern no single table
 * @param outstanding work that follows the last publish, and has not been done
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SignOff(
    String migration,
    String namespace,
    String runId,
    String madeAt,
    Place source,
    Place target,
    List<Table> tables,
    List<Failure> problems,
    List<String> outstanding,
    @Nullable Bottleneck limit) {

  /** A connection, without its url's options or user. */
  public record Place(String connection, ConnectionType type, String address) {
    private static final Pattern SERVER = Pattern.compile("//(?:[^/;?]*@)?([^/;?]*(?:/[^:;?]*)?)");
    private static final Pattern DATABASE = Pattern.compile("(?i);database(?:Name)?=([^;]*)");

    public static Place of(ConnectionSpec connection) {
      Matcher server = SERVER.matcher(connection.url());
      Matcher database = DATABASE.matcher(connection.url());
      return new Place(
          connection.name(),
          connection.type(),
          (server.find() ? server.group(1) : "")
              + (database.find() ? "/" + database.group(1) : ""));
    }
  }

  /** How a table stands, with those that need a look first. */
  public enum State {
    Abandoned,
    NotStarted,
    Unfinished,
    /** The ledger has a publish, but it could not be shown to be what this spec asks for. */
    Unconfirmed,
    /** The ledger has it, and the spec no longer matches it. It counts in no total. */
    NotInSpec,
    Published
  }

  /**
   * One target table.
   *
   * @param why it is not Published
   * @param scope what sets the copy apart from the whole of the source's table
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Table(
      String source,
      String target,
      State state,
      @Nullable String why,
      List<String> scope,
      @Nullable Evidence proof,
      List<CopyTiming> timeline) {}

  /**
   * What was compared before a publish.
   *
   * @param digest absent if the rows were only counted
   * @param transformedRows how many rows a transform made of the verified ones
   * @param allowedLosses such as "Round in price", with the number of values that had it, which may
   *     be 0
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Evidence(
      long rows,
      int partitions,
      Verify verifiedBy,
      @Nullable String digest,
      String verifiedAt,
      PointInTime consistency,
      Map<String, Long> allowedLosses,
      long alteredValues,
      long rejectedRows,
      @Nullable Long transformedRows) {}

  /**
   * Whether every table that the spec matches is published, and nothing is left to do or to doubt.
   */
  @JsonProperty
  public boolean complete() {
    return problems.isEmpty()
        && outstanding.isEmpty()
        && wanted() > 0
        && count(State.Published) == wanted();
  }

  @JsonProperty
  public String summary() {
    return counts()
        + proofs()
            .map(Evidence::consistency)
            .reduce(PointInTime::and)
            .flatMap(
                all ->
                    Optional.ofNullable(all.lag())
                        .map(lag -> ", as of " + all.asOf() + ", read from " + lag.describe()))
            .orElse("");
  }

  private String counts() {
    long published = count(State.Published);
    long unconfirmed = count(State.Unconfirmed);
    if (complete()) {
      return (published == 1 ? "The table is" : "All " + Numbers.count(published, "table") + " are")
          + " verified and published";
    }
    return "Not complete: "
        + (wanted() == 0
            ? "no table is published"
            : Numbers.number(published)
                + " of "
                + Numbers.count(wanted(), "table")
                + (unconfirmed == 0 ? " published" : " confirmed as published"))
        + (problems.isEmpty() ? "" : "; " + Numbers.count(problems.size(), "problem"))
        + (outstanding.isEmpty() ? "" : "; work is outstanding");
  }

  long count(State state) {
    return tables.stream().filter(table -> table.state() == state).count();
  }

  long wanted() {
    return tables.size() - count(State.NotInSpec);
  }

  /** Those of the published tables. */
  Stream<Evidence> proofs() {
    return tables.stream()
        .filter(table -> table.state() == State.Published)
        .map(table -> requireNonNull(table.proof()));
  }

  long sum(ToLongFunction<Evidence> figure) {
    return proofs().mapToLong(figure).sum();
  }
}
