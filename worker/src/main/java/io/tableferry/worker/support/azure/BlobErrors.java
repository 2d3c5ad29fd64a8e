package io.tableferry.worker.support.azure;

import com.azure.storage.blob.models.BlobErrorCode;
import com.azure.storage.blob.models.BlobStorageException;
import com.google.common.base.Throwables;
import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.support.tls.TlsErrors;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.channels.UnresolvedAddressException;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLHandshakeException;

/**
 * Writes messages for Blob storage's errors from their codes alone, because Azure's own messages
 * quote URLs and signatures.
 */
public final class BlobErrors {
  private BlobErrors() {}

  public static RuntimeException translate(RuntimeException error, ConnectionSpec connection) {
    Optional<String> tls = TlsErrors.explain(error);
    if (tls.isPresent()) {
      return failure(Reason.InvalidSpec, connection, tls.get() + ".");
    }
    for (Throwable cause : Throwables.getCausalChain(error)) {
      if (cause instanceof MigrationException own) {
        return own;
      } else if (cause instanceof BlobStorageException refusal) {
        return refused(refusal, connection);
      } else if (cause instanceof IOException || cause instanceof TimeoutException) {
        return failure(
            Reason.ConnectionFailed,
            connection,
            whyUnreachable(error)
                + " Check its url, and that the storage account can be reached from the worker.");
      }
    }
    return error;
  }

  private static String whyUnreachable(RuntimeException error) {
    for (Throwable cause : Throwables.getCausalChain(error)) {
      if (cause instanceof UnresolvedAddressException || cause instanceof UnknownHostException) {
        return "its host name is unknown.";
      } else if (cause instanceof SSLHandshakeException) {
        return "the TLS handshake failed.";
      }
    }
    return "Blob storage did not answer.";
  }

  private static MigrationException refused(BlobStorageException error, ConnectionSpec connection) {
    int status = error.getStatusCode();
    BlobErrorCode code = error.getErrorCode();
    if (BlobErrorCode.CONTAINER_NOT_FOUND.equals(code)) {
      return failure(
          Reason.InvalidSpec,
          connection,
          "the container does not exist. Create it, or fix the url.");
    }
    Reason reason = Reason.StatementFailed;
    String advice = "Check that the url names a container for block blobs that may be deleted.";
    if (connection.credential() != Auth.Secret && (status == 401 || status == 403)) {
      reason = status == 401 ? Reason.AuthenticationFailed : Reason.PermissionDenied;
      advice =
          "Give its %s the roles Storage Blob Data Contributor on the container and Storage Blob Delegator on the account. Check that both are in one tenant, and that the account's firewall lets the worker in."
              .formatted(connection.credential());
    } else if (String.valueOf(code).matches("Authorization\\w+Mismatch")) {
      reason = Reason.PermissionDenied;
      advice =
          "Put a SAS with read, write, delete and list on the container into Secret %s."
              .formatted(connection.secretName());
    } else if (status == 401 || status == 403) {
      reason = Reason.AuthenticationFailed;
      advice =
          "Check accountKey or sasToken in Secret %s, a token's expiry, and that the account's firewall lets the worker in."
              .formatted(connection.secretName());
    } else if (status >= 500 || status == 408 || status == 429) {
      reason = Reason.ServerUnavailable;
      advice = "It is busy or failing; try again later.";
    }
    String answer = status + (code == null ? "" : " " + code);
    return failure(reason, connection, "Blob storage answered " + answer + ". " + advice);
  }

  public static MigrationException failure(
      Reason reason, ConnectionSpec connection, String message) {
    return new MigrationException(reason, "connection " + connection.name() + ": " + message);
  }
}
