package io.tableferry.worker.engine.db2;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Db2ErrorsTest {
  @ParameterizedTest
  @CsvSource({
    "42704, -438, raised an error",
    "57011, -443, raised an error",
    "22012, -801, by zero"
  })
  void anErrorThatMayQuoteARowGivesOnlyItsCause(String state, int code, String cause) {
    assertThat(
            new Db2Dialect()
                .diagnose(new SQLException("confidential", state, code), null)
                .message())
        .contains(cause, state)
        .doesNotContain("confidential");
  }
}
