package io.tableferry.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.api.Schedule;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronScheduleTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      30 2 * * *     | UTC                 | 2026-01-01T02:30 2026-01-02T02:30
      # The skipped hour, and the repeated one.
      30 2 * * *     | Europe/Berlin       | 2026-03-28T01:30 2026-03-29T01:00 2026-03-30T00:30
      0,30 2,3 * * * | Europe/Berlin       | 2026-03-28T02:30 2026-03-29T01:00 2026-03-29T01:30
      30 2 * * *     | Europe/Berlin       | 2026-10-24T00:30 2026-10-25T00:30 2026-10-26T01:30
      0 2 * * *      | Europe/Berlin       | 2026-10-25T00:00 2026-10-26T01:00
      0 3 * * *      | Europe/Berlin       | 2026-10-24T01:00 2026-10-25T02:00
      */30 * * * *   | Europe/Berlin       | 2026-10-25T00:00 2026-10-25T00:30 2026-10-25T01:00 2026-10-25T01:30 2026-10-25T02:00
      */30 * * * *   | Europe/Berlin       | 2026-03-29T00:30 2026-03-29T01:00 2026-03-29T01:30
      0 0 * * *      | America/Santiago    | 2026-09-05T04:00 2026-09-06T04:00 2026-09-07T03:00
      15 2 * * *     | Australia/Lord_Howe | 2026-10-02T15:45 2026-10-03T15:30 2026-10-04T15:15
      * * * * *      | Asia/Kathmandu      | 2026-01-01T00:00 2026-01-01T00:01
      0 0 29 2 *     | Europe/London       | 2096-02-29T00:00 2104-02-29T00:00
      0 0 31 * *     | UTC                 | 2026-01-31T00:00 2026-03-31T00:00 2026-05-31T00:00
      0 6 * JAN MON-FRI | UTC              | 2026-01-29T06:00 2026-01-30T06:00 2027-01-01T06:00 2027-01-04T06:00
      0 0 * * 7      | UTC                 | 2026-01-04T00:00 2026-01-11T00:00
      0 0 * * 0      | UTC                 | 2026-01-04T00:00 2026-01-11T00:00
      0 0 * * 5-7    | UTC                 | 2026-01-03T00:00 2026-01-04T00:00 2026-01-09T00:00
      0 0 * * 0-1    | UTC                 | 2026-01-04T00:00 2026-01-05T00:00 2026-01-11T00:00
      0 0 * * */2    | UTC                 | 2026-01-03T00:00 2026-01-04T00:00 2026-01-06T00:00 2026-01-08T00:00
      0 0 */10 * *   | UTC                 | 2026-01-21T00:00 2026-01-31T00:00 2026-02-01T00:00 2026-02-11T00:00
      5 8-18/4 * * * | UTC                 | 2026-01-01T12:05 2026-01-01T16:05 2026-01-02T08:05
      # Either day will do, as in a crontab.
      0 0 13 * 5     | UTC                 | 2026-01-09T00:00 2026-01-13T00:00 2026-01-16T00:00
      """)
  void occurrencesFollowEachOther(String cron, String zone, String inUtc) {
    CronSchedule cronSchedule = CronSchedule.of(new Schedule(cron, zone));
    List<Instant> times =
        Stream.of(inUtc.split(" ")).map(time -> Instant.parse(time + ":00Z")).toList();

    for (int index = 1; index < times.size(); index++) {
      Instant earlier = times.get(index - 1);
      Instant later = times.get(index);
      assertThat(cronSchedule.next(earlier)).isEqualTo(later);
      assertThat(cronSchedule.next(later.minusMillis(1))).isEqualTo(later);
      assertThat(cronSchedule.latest(later.minusMillis(1))).isEqualTo(earlier);
      assertThat(cronSchedule.latest(later)).isEqualTo(later);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      0 0 2 * * * | UTC         | cannot be read
      61 * * * *  | UTC         | cannot be read
      */0 * * * * | UTC         | cannot be read
      1- * * * *  | UTC         | cannot be read
      ', * * * *' | UTC         | cannot be read
      / * * * *   | UTC         | cannot be read
      0 22-2 * * * | UTC        | cannot be read
      @daily      | UTC         | cannot be read
      ' '         | UTC         | cannot be read
      0 0 30 2 *  | UTC         | never comes
      0 0 31 4,6 * | UTC        | never comes
      0 2 * * *   | Europe/Bonn | is not a known time zone
      """)
  void whatCannotBeKeptIsRefused(String cron, String zone, String cause) {
    assertThatThrownBy(() -> CronSchedule.of(new Schedule(cron, zone)))
        .isInstanceOf(MigrationException.class)
        .hasMessageContaining(cause);
  }
}
