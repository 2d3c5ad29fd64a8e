package io.tableferry.worker.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.ConnectionType;
import io.tableferry.api.Verify;
import io.tableferry.contract.Guarantee;
import io.tableferry.contract.PointInTime;
import io.tableferry.worker.contract.ConnectionSpecs;
import io.tableferry.worker.model.CopyTiming;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PageTest {
  @ParameterizedTest
  @CsvSource({
    "700, 200, 100, , Source",
    "100, 200, 700, , Target",
    "700, 200, 100, 100, Network",
    "700, 200, 100, 1000, Source",
    "200, 600, 200, 100, Worker",
    "400, 200, 400, , Mixed"
  })
  void theLimitIsWhatTookMostOfTheTimeUnlessTheLinkWasFull(
      long source, long worker, long target, Integer link, Bottleneck.Cause cause) {
    CopyTiming one = new CopyTiming(0, 1000, 1, 5_000_000, source, worker, target);
    CopyTiming later = new CopyTiming(900_000, 901_000, 1, 5_000_000, source, worker, target);

    Bottleneck limit = Bottleneck.of(List.of(one, one, later, later), link).orElseThrow();

    assertThat(limit.megabitsPerSecond()).isEqualTo(80);
    assertThat(limit.cause()).isEqualTo(cause);
  }

  @ParameterizedTest
  @CsvSource({
    "'jdbc:db2://h:50001/ERP:user=u;token=x;', h:50001/ERP",
    "jdbc:postgresql://u:x@h/erp?sslpassword=x, h/erp",
    "jdbc:sqlserver://h:1433;keyStoreSecret=x;databaseName=erp;, h:1433/erp",
    "https://h/lake?sig=x, h/lake",
    "file:///data/lake, /data/lake"
  })
  void anAddressHasNoneOfItsUrlsOptions(String url, String address) {
    assertThat(
            SignOff.Place.of(
                    ConnectionSpecs.withSecret("c", ConnectionType.valueOf("Db2"), url, "s"))
                .address())
        .isEqualTo(address);
  }

  @Test
  void twentyThousandTablesAreAllListedUnderAChartOfBoundedSize() throws IOException {
    String at = "2026-01-01T00:00:00Z";
    SignOff.Evidence proof =
        new SignOff.Evidence(
            5,
            1,
            Verify.Checksum,
            "0".repeat(32),
            null,
            at,
            PointInTime.at(Guarantee.Snapshot, at),
            Map.of(),
            0,
            0,
            null,
            SignOff.Basis.Publish);
    List<SignOff.Table> tables =
        IntStream.range(0, 20_000)
            .mapToObj(
                index ->
                    new SignOff.Table(
                        "s.t" + index,
                        "s.t" + index,
                        SignOff.State.Published,
                        null,
                        List.of(),
                        proof,
                        List.of(new CopyTiming(index * 10L, index * 10L + 40, 1, 100, 30, 5, 5))))
            .toList();
    SignOff.Place place = new SignOff.Place("c", ConnectionType.valueOf("PostgreSQL"), "h/d");
    Bottleneck limit =
        Bottleneck.of(tables.stream().flatMap(table -> table.timeline().stream()).toList(), null)
            .orElseThrow();

    String page =
        Page.of(
            List.of(
                new SignOff(
                    "erp", "default", "", at, place, place, tables, List.of(), List.of(), List.of(),
                    null, limit)),
            "test");

    assertThat(page.contains("All 20,000 tables are verified and published")).isTrue();
    assertThat(Pattern.compile("<bdi>s\\.t").matcher(page).results().count()).isEqualTo(20_000);
    assertThat(Pattern.compile("<g>").matcher(page).results().count()).isEqualTo(50);
    assertThat(page.contains(">4 at once<") || page.contains(">5 at once<")).isTrue();
    assertThat(page.length()).isLessThan(12_000_000);
    assertThat(page.substring(0, page.indexOf("</style>"))).doesNotContain("&");
  }
}
