package io.tableferry.worker.support.azure;

import com.google.common.base.Throwables;
import com.microsoft.aad.msal4j.MsalError;
import com.microsoft.aad.msal4j.MsalException;
import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Failure;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.tls.TlsErrors;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes messages for Entra ID's errors from their codes alone, because Entra's own messages may
 * quote the credential that was sent.
 */
final class EntraErrors {
  private static final Pattern CODE = Pattern.compile("AADSTS(\\d+)");

  private EntraErrors() {}

  static MigrationException translate(RuntimeException error, ConnectionSpec connection) {
    Failure failure = diagnose(error, connection);
    return BlobErrors.failure(
        failure.reason(),
        connection,
        "no token for its " + connection.credential() + ": " + failure.message() + ".");
  }

  private static Failure diagnose(RuntimeException error, ConnectionSpec connection) {
    Optional<String> tls = TlsErrors.explain(error);
    if (tls.isPresent()) {
      return new Failure(Reason.InvalidSpec, "at the authority, " + tls.get());
    }
    boolean managed = connection.credential() == Auth.ManagedIdentity;
    for (Throwable cause : Throwables.getCausalChain(error)) {
      Matcher code = CODE.matcher(String.valueOf(cause.getMessage()));
      if (cause instanceof MigrationException own) {
        return own.failure();
      } else if (code.find()) {
        return new Failure(
            Reason.AuthenticationFailed,
            "Entra answered " + code.group() + ". " + advice(code.group(1), connection));
      } else if (cause instanceof FileSystemException) {
        return new Failure(
            Reason.AuthenticationFailed,
            "the file that AZURE_FEDERATED_TOKEN_FILE names cannot be read. Check the pod's projected token volume");
      } else if (isUnreachable(cause)) {
        return new Failure(
            Reason.ConnectionFailed,
            managed
                ? "the machine's identity endpoint did not answer. Check that the worker runs in Azure, or choose another auth"
                : "Entra did not answer. Check authorityHost, and that the worker can reach it");
      }
    }
    return new Failure(
        Reason.AuthenticationFailed,
        managed
            ? "the machine gave no token. Assign the identity to the machine or node pool, and set clientId if it has several"
            : "Entra refused the request. Check tenantId, clientId and authorityHost");
  }

  private static boolean isUnreachable(Throwable cause) {
    return cause instanceof IOException
        || cause instanceof TimeoutException
        || (cause instanceof MsalException msal
            && MsalError.MANAGED_IDENTITY_UNREACHABLE_NETWORK.equals(msal.errorCode()));
  }

  private static String advice(String code, ConnectionSpec connection) {
    return switch (code) {
      case "7000215" ->
          "The clientSecret in Secret %s is wrong. Give the secret's value, not its ID"
              .formatted(connection.secretName());
      case "7000222" ->
          "The clientSecret in Secret %s has expired. Make a new one"
              .formatted(connection.secretName());
      case "700016" -> "The tenant has no such application. Check clientId and tenantId";
      case "90002", "900023" -> "There is no such tenant. Check tenantId and authorityHost";
      case "70021", "700211", "700212", "700213" ->
          "No federated credential matches the pod. Add one to the identity for the cluster's issuer and the workers' service account";
      case "700024" -> "The pod's service account token has expired. Check the node's clock";
      case "53003" ->
          "A Conditional Access policy blocks the identity. Ask the tenant's administrator";
      default -> "Look the code up among Microsoft Entra's authentication error codes";
    };
  }
}
