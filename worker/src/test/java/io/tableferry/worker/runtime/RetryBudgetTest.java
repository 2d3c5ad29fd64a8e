package io.tableferry.worker.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.contract.Tally;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RetryBudgetTest {
  private final RetryBudget patience = new RetryBudget(false);

  private static List<Duration> pausesUntilItGivesUp(RetryBudget patience, Reason reason) {
    return Stream.generate(() -> patience.after(reason, Timings.DEFAULT))
        .takeWhile(Optional::isPresent)
        .map(pause -> pause.orElseThrow().length())
        .toList();
  }

  private Duration exhaust(Reason reason) {
    return pausesUntilItGivesUp(patience, reason).stream().reduce(Duration.ZERO, Duration::plus);
  }

  @Test
  void aServerThatHasNeverAnsweredIsGivenUpInSeconds() {
    assertThat(pausesUntilItGivesUp(patience, Reason.ConnectionFailed))
        .extracting(Duration::toMillis)
        .containsExactly(500L, 1500L, 4500L);
  }

  @Test
  void aServerThatAnEarlierStepReachedGetsMinutes() {
    assertThat(pausesUntilItGivesUp(new RetryBudget(true), Reason.ConnectionFailed))
        .extracting(Duration::toSeconds)
        .startsWith(0L, 1L, 4L, 5L, 10L, 20L, 40L, 60L, 60L)
        .hasSize(16);
  }

  @Test
  void anOutageGetsTenMinutesThoughItsErrorsVary() {
    Duration first =
        patience.after(Reason.ServerUnavailable, Timings.DEFAULT).orElseThrow().length();
    assertThat(first).hasSeconds(5);
    assertThat(first.plus(exhaust(Reason.ConnectionFailed)).toMinutes()).isEqualTo(10);
    assertThat(patience.after(Reason.ServerUnavailable, Timings.DEFAULT)).isEmpty();
  }

  @Test
  void aPauseGetsADayAndUsesUpNothingElse() {
    Duration outage = exhaust(Reason.ServerUnavailable);
    assertThat(exhaust(Reason.ServerPaused).toHours()).isEqualTo(24);
    assertThat(exhaust(Reason.ServerUnavailable)).isEqualTo(outage);
  }

  @Test
  void onlyNewlyFinishedWorkRenewsIt() {
    Duration outage = exhaust(Reason.ServerUnavailable);
    patience.progress(Tally.copied(0, 5000));
    assertThat(exhaust(Reason.ServerUnavailable)).isZero();
    patience.progress(Tally.copied(1, 6000));
    assertThat(exhaust(Reason.ServerUnavailable)).isEqualTo(outage);
    patience.progress(Tally.copied(1, 6000));
    assertThat(exhaust(Reason.ServerUnavailable)).isZero();
  }

  @Test
  void aPermanentFailureIsNotTriedAgain() {
    assertThat(new RetryBudget(true).after(Reason.AuthenticationFailed, Timings.DEFAULT)).isEmpty();
  }
}
