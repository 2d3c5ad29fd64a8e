package io.tableferry.worker.spi;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReadAheadTest {
  private static final List<Integer> TEN = IntStream.range(0, 10).boxed().toList();

  private final List<List<String>> requests = new ArrayList<>();

  /** Answers with the query and the number of its request. */
  private final ReadAhead.Server<String, String> server = this::answer;

  private Map<String, String> answer(List<String> queries) {
    requests.add(queries);
    return queries.stream()
        .filter(query -> !query.equals("fails"))
        .collect(toMap(query -> query, query -> query + "@" + requests.size()));
  }

  private String ask(String query) {
    return ReadAhead.answerTo(server, () -> query).orElse(query + "@now");
  }

  @Test
  void aQueryMayDependOnAnAnswerAndEqualQueriesAreSentOnce() {
    assertThat(ReadAhead.map(TEN, n -> ask(ask("t" + n)) + " " + ask("all")))
        .startsWith("t0@1@2 all@3", "t1@1@2 all@3");
    assertThat(requests).extracting(List::size).containsExactly(10, 10, 1);
  }

  @Test
  void aQueryThatIsRepeatedIsSentAgain() {
    assertThat(ReadAhead.map(TEN, n -> ask("state") + " " + ask("state")))
        .containsOnly("state@1 state@2");
  }

  @Test
  void noAnswerIsOlderThanAWriteOrThanAnEarlierAnswer() {
    List<String> seen = new ArrayList<>();
    ReadAhead.forEach(
        TEN,
        n -> ask("state"),
        n -> {
          if (n == 0) {
            ReadAhead.stop();
          } else if (n == 1) {
            ask("not rehearsed");
          }
          seen.add(ask("state"));
        });
    assertThat(seen).startsWith("state@now", "state@now", "state@1");
    assertThat(ask("state")).isEqualTo("state@now");
  }

  @Test
  void aRehearsalEndsBeforeAWriteAndAtAQueryThatFails() {
    List<Integer> written = new ArrayList<>();
    List<String> seen =
        ReadAhead.map(
            TEN,
            n -> {
              String before = ask(n == 0 ? "fails" : "before");
              ReadAhead.stop();
              written.add(n);
              return before + " " + ask("after");
            });
    assertThat(written).isEqualTo(TEN);
    assertThat(seen).startsWith("fails@now after@now", "before@1 after@now");
  }

  @Test
  void readsAheadForAHundredItemsAtATimeAndNotForAFew() {
    ReadAhead.map(TEN.subList(0, 7), n -> ask("t" + n));
    ReadAhead.map(IntStream.range(0, 250).boxed().toList(), n -> ask("t" + n));
    assertThat(requests).extracting(List::size).containsExactly(100, 100, 50);
  }
}
