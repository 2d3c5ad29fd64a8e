package io.tableferry.worker.engine.synapse;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.jdbc.LockWaits;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.tsql.TSqlDialect;
import io.tableferry.worker.support.warehouse.TransactionScript;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** The T-SQL dialect of a dedicated SQL pool. */
public final class SynapseDialect extends TSqlDialect {
  private static final int NO_PERMISSION = 6004;

  @Override
  protected Edition edition() {
    return Edition.SYNAPSE;
  }

  /** Without XACT_ABORT, a failed statement leaves its transaction open and the ledger locked. */
  @Override
  protected void setUp(Statement statement) throws SQLException {
    statement.execute("SET XACT_ABORT ON");
  }

  @Override
  public LockWaits lockWaits(Session session) {
    return new SynapseLockWaits(session);
  }

  @Override
  public Failure diagnose(SQLException error, @Nullable String statement) {
    if (error.getErrorCode() == TransactionScript.CHECK_FAILED) {
      return new Failure(Reason.TargetChanged, String.valueOf(error.getMessage()));
    }
    return error.getErrorCode() == NO_PERMISSION
        ? new Failure(
            Reason.PermissionDenied,
            "error 6004: the user lacks one of the permissions that docs/engines/synapse.md lists")
        : super.diagnose(error, statement);
  }
}
