package io.tableferry.worker.support.jdbc;

import com.google.common.base.Throwables;
import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import javax.security.auth.login.LoginException;

/**
 * Words a ticket that was not granted. Drivers call that a lost connection, and to try a wrong
 * password again and again would lock its account.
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
                        "Kerberos' KDC did not answer ("
                            + login.getMessage()
                            + "). Check krb5.conf")
                    : new Failure(
                        Reason.AuthenticationFailed,
                        "Kerberos gave no ticket: " + login.getMessage()));
  }
}
