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
import io.tableferry.worker.planning.LeftBehind;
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
 * What the target's ledger, or a fresh comparison, proves about a migration. This is also the JSON
 * report.
 *
 * @param problems the problems that are not about a single table
 * @param outstanding work that must follow the last publish, and has not been done
 * @param leftBehind what the source has, and the target did not get. It does not affect {@link
 *     #complete}.
 * @param letterCase says where text starts or stops ignoring case; null if it does so nowhere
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
    List<LeftBehind> leftBehind,
    @Nullable String letterCase,
    @Nullable Bottleneck limit) {

  /** A connection's name, type and address. The URL's options and user name are left out. */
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

  /** A table's state, in display order: the states that need attention come first. */
  public enum State {
    /** The report compared the table with the source, and found a difference. */
    Differs,
    Abandoned,
    NotStarted,
    Unfinished,
    /** The ledger records a publish, but we could not confirm that it matches this spec. */
    Unconfirmed,
    /** The ledger has the table, but the spec no longer selects it. No total includes it. */
    NotInSpec,
    Published
  }

  /**
   * One target table.
   *
   * @param why the reason why its state is not Published
   * @param scope the ways in which the copy differs from the whole source table
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Table(
      String source,
      String target,
      State state,
      @Nullable String why,
      List<String> scope,
      @Nullable Evidence proof,
      List<CopyTiming> timeline) {

    Table in(State other, String reason) {
      return new Table(source, target, other, reason, scope, proof, timeline);
    }
  }

  /** The comparison that a table's figures come from. */
  public enum Basis {
    /** The verification before the table was published. */
    Publish,
    CutOver,
    /** The report's own comparison, of a table that this migration has published. */
    Comparison,
    /** The report's own comparison, of a table that this migration has not copied. */
    ComparisonOnly
  }

  /**
   * What was compared, and found equal.
   *
   * @param digest null if the rows were only counted
   * @param summedInTarget true if the target's own sum proved the rows; otherwise null
   * @param transformedRows how many rows a transform produced from the verified rows
   * @param allowedLosses for each loss, such as "Round in price", how many values it changed
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Evidence(
      long rows,
      int partitions,
      Verify verifiedBy,
      @Nullable String digest,
      @Nullable Boolean summedInTarget,
      String verifiedAt,
      PointInTime consistency,
      Map<String, Long> allowedLosses,
      long alteredValues,
      long rejectedRows,
      @Nullable Long transformedRows,
      Basis basis) {}

  /** Whether every table of the spec is published, with no problem and no outstanding work. */
  @JsonProperty
  public boolean complete() {
    return problems.isEmpty()
        && outstanding.isEmpty()
        && wanted() > 0
        && count(State.Published) == wanted();
  }

  @JsonProperty
  public String summary() {
    return verdict() + (leftBehind.isEmpty() ? "" : "; " + objectsLeftBehind() + " left behind");
  }

  String objectsLeftBehind() {
    long count = LeftBehind.count(leftBehind);
    return Numbers.count(count, "object") + (count == 1 ? " was" : " were");
  }

  /** What is proved about the rows. */
  String verdict() {
    PointInTime all = consistency().orElse(null);
    return all == null || all.lag() == null
        ? counts()
        : counts() + ", as of " + all.asOf() + ", read from " + all.lag().describe();
  }

  /** The weakest guarantee of the published tables, and the span of time that they show. */
  Optional<PointInTime> consistency() {
    return proofs().map(Evidence::consistency).reduce(PointInTime::and);
  }

  private String counts() {
    long published = count(State.Published);
    long unconfirmed = count(State.Unconfirmed);
    if (complete()) {
      return (published == 1 ? "The table is" : "All " + Numbers.count(published, "table") + " are")
          + (provedBy(Basis.ComparisonOnly) > 0
              ? " equal to the source"
              : provedBy(Basis.CutOver) == published
                  ? " verified and cut over"
                  : " verified and published");
    }
    long differing = count(State.Differs);
    return "Not complete: "
        + (wanted() == 0
            ? "no table is published"
            : Numbers.number(published)
                + " of "
                + Numbers.count(wanted(), "table")
                + (provedBy(Basis.ComparisonOnly) + differing > 0
                    ? " confirmed as equal to the source"
                    : unconfirmed == 0 ? " published" : " confirmed as published"))
        + (differing == 0
            ? ""
            : "; " + Numbers.number(differing) + (differing == 1 ? " differs" : " differ"))
        + (problems.isEmpty() ? "" : "; " + Numbers.count(problems.size(), "problem"))
        + (outstanding.isEmpty() ? "" : "; work is outstanding");
  }

  long count(State state) {
    return tables.stream().filter(table -> table.state() == state).count();
  }

  long provedBy(Basis basis) {
    return proofs().filter(proof -> proof.basis() == basis).count();
  }

  long wanted() {
    return tables.size() - count(State.NotInSpec);
  }

  /** The evidence of each published table. */
  Stream<Evidence> proofs() {
    return tables.stream()
        .filter(table -> table.state() == State.Published)
        .map(table -> requireNonNull(table.proof()));
  }

  long sum(ToLongFunction<Evidence> figure) {
    return proofs().mapToLong(figure).sum();
  }
}
