package io.tableferry.worker.engine.db2;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class Db2RulesTest {
  @Test
  void zosDefaultsBecomeSql() {
    assertThat(Db2Rules.zosDefault("1", "USER'S", "CHAR", false)).isEqualTo("'USER''S'");
    assertThat(Db2Rules.zosDefault("3", "1.50", "DECIMAL", true)).isEqualTo("1.50");
    assertThat(Db2Rules.zosDefault("B", "", "TIMESTMP", true)).isEqualTo("CURRENT TIMESTAMP");
    assertThat(Db2Rules.zosDefault("Y", "", "INTEGER", false)).isEqualTo("0");
    assertThat(Db2Rules.zosDefault("Y", "", "INTEGER", true)).as("NULL").isEmpty();
    assertThat(Db2Rules.zosDefault("5", "C1", "CHAR", false)).as("hexadecimal").isEmpty();
  }
}
