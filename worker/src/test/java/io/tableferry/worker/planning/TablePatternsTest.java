package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.spi.SourceCatalog.Entry;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TablePatternsTest {
  @Test
  void onlyALedgersOwnTablesAreSkipped() {
    assertThat(kept("copies", "receipts", "rejects", "chores", "units", "publishes", "orders"))
        .containsExactly("publishes", "orders");
    assertThat(kept("copies", "receipts", "units")).containsExactly("copies", "receipts", "units");
  }

  private static Stream<String> kept(String... names) {
    List<Entry> entries = Stream.of(names).map(name -> new Entry(name, true, List.of())).toList();
    return TablePatterns.withoutLedger(entries).stream().map(Entry::name);
  }
}
