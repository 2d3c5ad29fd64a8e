package io.tableferry.worker.support.tsql;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.rows.Checksum;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.HashSum;
import io.tableferry.worker.rows.RowHash;
import io.tableferry.worker.spi.TargetSums;
import io.tableferry.worker.support.jdbc.Session;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Sums the SHA-256 of each row's {@link RowText} in SQL Server, Synapse or Fabric. */
public final class TSqlSums implements TargetSums {
  /** A sum of bigint would overflow, and with XOR two equal rows would cancel each other. */
  private static final String SUM =
      """
      SELECT COUNT_BIG(*), \
      SUM(CAST(CAST(SUBSTRING(h, 1, 8) AS bigint) AS decimal(38,0))), \
      SUM(CAST(CAST(SUBSTRING(h, 9, 8) AS bigint) AS decimal(38,0))) \
      FROM (SELECT %s AS h FROM %s) AS hashes%s""";

  private final Session session;
  private final CodePages codePages;
  private final boolean warehouse;
  private final Supplier<String> suffix;
  private final UnaryOperator<Column> collated;

  /** Whether the server's results differed, for each list of hashes that was probed. */
  private final Map<List<String>, Boolean> probed = new HashMap<>();

  private TSqlSums(
      Session session,
      CodePages codePages,
      boolean warehouse,
      Supplier<String> suffix,
      UnaryOperator<Column> collated) {
    this.session = session;
    this.codePages = codePages;
    this.warehouse = warehouse;
    this.suffix = suffix;
    this.collated = collated;
  }

  public static TSqlSums ofDatabase(Session session, CodePages codePages) {
    return new TSqlSums(session, codePages, false, () -> "", column -> column);
  }

  /**
   * The sums of Synapse or Fabric.
   *
   * @param label is appended to the query of a table
   * @param collated names the collation of a varchar column whose declaration has none
   */
  public static TSqlSums ofWarehouse(
      Session session,
      CodePages codePages,
      Supplier<String> label,
      UnaryOperator<Column> collated) {
    return new TSqlSums(session, codePages, true, label, collated);
  }

  @Override
  public Optional<RowHash> rowHash(List<Column> columns) {
    return Session.ifAvailable(
            () ->
                text(columns)
                    .<RowHash>map(
                        row -> new TSqlRowHash(row, codePages.castsToUtf16() ? UTF_16LE : UTF_8)))
        .flatMap(hash -> hash);
  }

  private Optional<RowText.Group> text(List<Column> columns) {
    return RowText.of(columns.stream().map(collated).toList(), codePages);
  }

  /** A warehouse sends all rows through one node, however near it is. */
  @Override
  public boolean readsBackSlowly(Duration far) {
    return warehouse || session.roundTrip().compareTo(far) >= 0;
  }

  @Override
  public boolean passesProbe(List<Column> columns) {
    Set<List<String>> kinds =
        columns.stream()
            .map(column -> RowText.value(0, collated.apply(column), codePages))
            .map(NearlyEqualValues::hashes)
            .collect(Collectors.toSet());
    List<List<String>> unknown = kinds.stream().filter(kind -> !probed.containsKey(kind)).toList();
    if (!unknown.isEmpty()) {
      String sql =
          unknown.stream().flatMap(List::stream).collect(Collectors.joining(", ", "SELECT ", ""));
      // An error is not remembered, because it does not say which of the types caused it.
      Session.ifAvailable(() -> ask(sql, row -> differences(row, unknown)))
          .ifPresent(probed::putAll);
    }
    return kinds.stream().allMatch(kind -> probed.getOrDefault(kind, false));
  }

  private static Map<List<String>, Boolean> differences(ResultSet row, List<List<String>> kinds)
      throws SQLException {
    Map<List<String>, Boolean> differ = new HashMap<>();
    int column = 1;
    for (List<String> kind : kinds) {
      Set<String> hashes = new HashSet<>();
      for (int value = 0; value < kind.size(); value++) {
        byte[] hash = row.getBytes(column++);
        if (hash != null) {
          hashes.add(HexFormat.of().formatHex(hash));
        }
      }
      differ.put(kind, hashes.size() == kind.size());
    }
    return differ;
  }

  /** One query, which the server spreads over its own cores. Each slice would scan the table. */
  @Override
  public List<Supplier<Checksum>> slices(TableName table, List<Column> columns, int maxSlices) {
    String hash =
        RowText.hash(
            text(columns).orElseThrow(), at -> session.dialect().quote(columns.get(at).name()));
    String sql = SUM.formatted(hash, session.dialect().quote(table), suffix.get());
    return List.of(() -> ask(sql, TSqlSums::checksum));
  }

  private static Checksum checksum(ResultSet row) throws SQLException {
    return HashSum.of(
        row.getLong(1),
        requireNonNullElse(row.getBigDecimal(2), BigDecimal.ZERO).toBigInteger(),
        requireNonNullElse(row.getBigDecimal(3), BigDecimal.ZERO).toBigInteger());
  }

  /**
   * A server that lacks the memory for a large expression says that it is busy, and would say so at
   * each retry. So that counts as a refusal, after which the table is read back.
   */
  private <R> R ask(String sql, Session.Call<ResultSet, R> mapper) {
    try {
      return session.one(sql, mapper);
    } catch (MigrationException e) {
      throw e.reason() == Reason.ServerBusy
          ? new MigrationException(Reason.StatementFailed, e.failure().message())
          : e;
    }
  }
}
