package io.tableferry.worker.support.tsql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tableferry.contract.Reason;
import io.tableferry.worker.engine.sqlserver.SqlServer;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class TSqlErrorsTest {
  @Test
  void aNameThatOurStatementLacksIsNotShown() {
    SQLException error =
        (SQLException)
            catchThrowable(
                    () -> SqlServer.SERVER.database().execute("SELECT 1 FROM dbo.confidential"))
                .getCause();

    assertThat(TSqlErrors.diagnose(error, "SELECT 1 FROM [dbo].[Confidential]").message())
        .contains("Invalid object name", "confidential");
    assertThat(TSqlErrors.diagnose(error, "INSERT INTO t VALUES (1)").message())
        .contains("error 208")
        .doesNotContain("confidential");
  }

  @Test
  void aFullDatabaseIsToldFromAFullTempdb() {
    assertThat(TSqlErrors.diagnose(1105, 17, "in database 'erp'").reason())
        .isEqualTo(Reason.TargetFull);
    assertThat(TSqlErrors.diagnose(1105, 17, "in database 'tempdb'").reason())
        .isEqualTo(Reason.StatementFailed);
  }
}
