package io.tableferry.worker.support.jdbc;

import com.google.common.base.Throwables;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import javax.security.auth.login.LoginException;

/**
 * Recognises a failure to get a Kerberos ticket. Drivers report it as a lost connection, which
 * would be retried, and retrying a wrong password would lock the account.
 */
final class Kerberos {
  private Kerberos() {}

  static Optional<Failure> diagnose(SQLException error) {
    return Throwables.getCausalChain(error).stream()
        .filter(LoginException.class::isInstance)
        .findFirst()
        .map(
            login ->
                Throwables.getRootCause(login) instanceof IOException
                    ? new Failure(
                        Reason.ConnectionFailed,
                        "the Kerberos KDC did not answer ("
                            + login.getMessage()
                            + "). Check krb5.conf")
                    : new Failure(
                        Reason.AuthenticationFailed,
                        "Kerberos gave no ticket: " + login.getMessage()));
  }
}
