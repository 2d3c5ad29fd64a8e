package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LogPosition;
import io.tableferry.worker.model.SentinelKeys;
import io.tableferry.worker.spi.cdc.ChangeCapture;
import io.tableferry.worker.spi.cdc.KeyProbe;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TruncateDetectorTest {
  /** A table with one transaction a second, whose position is that second. */
  private static final class Model implements KeyProbe {
    record Logged(int at, int key, int sign) {}

    final TreeSet<Integer> rows = new TreeSet<>();
    final List<Logged> log = new ArrayList<>();
    int now = 1;
    int captured = 1;
    int cleaned;
    int lookups;
    boolean locked;
    Runnable beforeAnswer = () -> {};
    TruncateDetector watch =
        new TruncateDetector(this, SentinelKeys.none(at(1)), () -> Instant.ofEpochSecond(now));

    /** Inserts each key that is not there, and deletes each that is. */
    Model toggle(int... keys) {
      now++;
      for (int key : keys) {
        log.add(new Logged(now, key, rows.add(key) || !rows.remove(key) ? 1 : -1));
      }
      return this;
    }

    Model unseen(Integer... keys) {
      rows.clear();
      rows.addAll(List.of(keys));
      return this;
    }

    void advance() {
      watch.advance(new ChangeCapture.Head(at(captured), Instant.ofEpochSecond(captured)));
    }

    Model settle() {
      for (int round = 0; round < 4; round++) {
        now += 2;
        captured = now;
        advance();
      }
      return this;
    }

    Model restart(String stored) {
      watch =
          new TruncateDetector(
              this, LedgerJson.read(stored, SentinelKeys.class), () -> Instant.ofEpochSecond(now));
      return this;
    }

    boolean lost() {
      return watch.known().lost();
    }

    static LogPosition at(int second) {
      return new LogPosition("%06d".formatted(second));
    }

    static List<String> key(int key) {
      return List.of(String.valueOf(key));
    }

    Stream<Logged> between(LogPosition after, LogPosition upTo) {
      int from = Math.max(cleaned, Integer.parseInt(after.text()));
      int to = Integer.parseInt(upTo.text());
      return log.stream().filter(change -> change.at() > from && change.at() <= to);
    }

    @Override
    public Optional<Boolean> has(List<String> key) {
      lookups++;
      beforeAnswer.run();
      return locked ? Optional.empty() : Optional.of(rows.contains(Integer.valueOf(key.get(0))));
    }

    @Override
    public Optional<Set<List<String>>> ends() {
      beforeAnswer.run();
      return locked
          ? Optional.empty()
          : Optional.of(
              rows.isEmpty() ? Set.of() : Set.copyOf(List.of(key(rows.first()), key(rows.last()))));
    }

    @Override
    public List<Integer> balances(List<String> key, LogPosition after, LogPosition upTo) {
      Map<Integer, Integer> byCommit = new TreeMap<>();
      between(after, upTo)
          .filter(change -> key(change.key()).equals(key))
          .forEach(change -> byCommit.merge(change.at(), change.sign(), Integer::sum));
      return List.copyOf(byCommit.values());
    }

    @Override
    public Optional<List<String>> firstWritten(LogPosition after, LogPosition upTo) {
      return between(after, upTo)
          .filter(change -> change.sign() > 0)
          .findFirst()
          .map(change -> key(change.key()));
    }

    @Override
    public LogPosition earliest(LogPosition position) {
      return position;
    }

    @Override
    public boolean keeps(LogPosition after) {
      return !after.isBefore(at(cleaned));
    }
  }

  private static Model filled() {
    return new Model().toggle(1, 2, 3).settle();
  }

  @Test
  void rowsThatComeOrGoUnseenAreNoticed() {
    assertThat(filled().unseen().settle().lost()).as("emptied").isTrue();
    assertThat(filled().unseen().toggle(1, 2, 3).settle().lost()).as("filled again").isTrue();
    assertThat(filled().unseen().toggle(1, 3).toggle(1, 3).settle().lost())
        .as("and emptied again")
        .isTrue();
    assertThat(filled().toggle(1).unseen().toggle(0, 1).settle().lost())
        .as("after a witness was deleted")
        .isTrue();
    assertThat(filled().toggle(1, 3).settle().unseen().settle().lost())
        .as("by a successor")
        .isTrue();
    assertThat(filled().toggle(1, 1).unseen().settle().lost()).as("after an update").isTrue();
    assertThat(filled().toggle(1, 2, 3).unseen(1, 2).settle().lost())
        .as("deleted, and switched in")
        .isTrue();
    assertThat(new Model().settle().unseen(5).settle().lost())
        .as("switched into an empty table")
        .isTrue();
    assertThat(new Model().settle().toggle(5).unseen().settle().lost())
        .as("between two looks")
        .isTrue();
  }

  @Test
  void aVerdictWaitsForTheCaptureAndOutlastsARestart() {
    Model model = filled();
    model.lookups = 0;
    model.advance();
    assertThat(model.lookups).isOne();
    String stored = LedgerJson.write(model.watch.known());

    model.unseen().now += 100;
    model.advance();
    model.advance();
    assertThat(model.watch.waits()).isTrue();
    assertThat(model.lost()).isFalse();

    assertThat(model.restart(stored).settle().lost()).isTrue();
    assertThat(model.restart(LedgerJson.write(model.watch.known())).lost()).isTrue();
  }

  @Test
  void aLedgerOfThisReleaseIsRead() {
    Model model =
        new Model()
            .restart(
                """
        {"position":"000001","rows":[{"key":["4"],"present":true}]}""");
    assertThat(model.settle().lost()).isTrue();
  }

  @Test
  void noTrafficLagLockCleanUpOrRestartMakesAGap() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      Model model = new Model();
      int keys = 1 + seed % 6;
      model.beforeAnswer =
          () ->
              IntStream.range(0, random.nextInt(2))
                  .forEach(
                      any -> model.toggle(random.ints(1 + random.nextInt(3), 0, keys).toArray()));
      String stored = LedgerJson.write(model.watch.known());
      for (int step = 0; step < 300; step++) {
        model.now++;
        switch (random.nextInt(12)) {
          case 0, 1 -> model.beforeAnswer.run();
          case 2, 3, 4 -> model.captured += random.nextInt(model.now - model.captured + 1);
          case 5 -> stored = LedgerJson.write(model.watch.known());
          case 6 -> model.restart(stored);
          case 7 -> model.cleaned = random.nextInt(10) == 0 ? model.captured : model.cleaned;
          default -> {
            model.locked = random.nextInt(8) == 0;
            model.advance();
          }
        }
        assertThat(model.lost()).as("seed %d, step %d", seed, step).isFalse();
        assertThat(model.watch.known().rows()).hasSizeLessThan(7);
      }
      model.beforeAnswer = () -> {};
      model.locked = false;
      assertThat(model.toggle(99).settle().settle().unseen().settle().lost())
          .as("seed %d still watches", seed)
          .isTrue();
    }
  }
}
