package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class RunLogTest {
  @Test
  void whatLedgersHoldStaysTheSame() {
    assertThat(RunLog.keyOf("default/erp")).isEqualTo("99dddd5d6ed1632499134557e8ef9b7e");
    assertThat(RunLog.EMPTY.next("cutover").id()).isEqualTo("0000000176c6af36eaa77efad48a7248");
  }

  @Test
  void runIdsThatCameAtOnceEachCountAsTheLater() {
    RunLog log = RunLog.parse(List.of(RunLog.EMPTY.next("a").id(), RunLog.EMPTY.next("b").id()));

    assertThat(log.cameAfter("a", "b")).isTrue();
    assertThat(log.cameAfter("b", "a")).isTrue();
    assertThat(log.endsWith("a")).isFalse();
    assertThat(log.cameAfter("a", "new")).isFalse();
    assertThat(log.endsWith("")).isFalse();
    assertThat(RunLog.EMPTY.endsWith("")).isTrue();
  }
}
