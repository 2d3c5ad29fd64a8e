package io.tableferry.worker.support.jdbc;

import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Reason;
import io.tableferry.worker.spi.Secrets;

/** What a user should do after an error that any engine can give. */
final class NextSteps {
  private NextSteps() {}

  /** Sentences that follow the error's cause, with a space before them. They may be none. */
  static String after(
      Reason reason, ConnectionSpec spec, Secrets secrets, Dialect dialect, boolean connected) {
    return switch (reason) {
      case AuthenticationFailed ->
          spec.credential() == Auth.Secret
              ? " Check the username and password from " + secrets.loginOrigin(spec) + "."
              : " " + dialect.howToAdmit(spec.describeLogin());
      case ConnectionFailed ->
          !connected
              ? " Check its url, and that the server is up and can be reached from the worker."
              : " The login had worked. If this recurs, look for a second run of this migration, a restart of the server, or a firewall, proxy or job that ends long or idle sessions.";
      case PermissionDenied -> " Grant that to " + spec.describeLogin() + ".";
      default -> "";
    };
  }
}
