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

/** Words Blob storage's errors from their codes alone: their texts quote URLs and signatures. */
public final class BlobErrors {
  private BlobErrors() {}

  public static RuntimeException translate(RuntimeException error, ConnectionSpec connection) {
    Optional<String> tls = TlsErrors.explain(error);
    if (tls.isPresent()) {
      return failure(Reason.InvalidSpec, connection, tls.get() + ".");
    }
    for (Throwable cause : Throwables.getCausalChain(error)) {
      if (cause instanceof MigrationException worded) {
        return worded;
      } else if (cause instanceof BlobStorageException refusal) {
        return refused(refusal, connection);
      } else if (cause instanceof IOException || cause instanceof TimeoutException) {
        return failure(
            Reason.ConnectionFailed,
            connection,
            whyUnreachable(error)
                + ". Check its url, and that the storage account can be reached from the worker.");
      }
    }
    return error;
  }

  private static String whyUnreachable(RuntimeException error) {
    for (Throwable cause : Throwables.getCausalChain(error)) {
      if (cause instanceof UnresolvedAddressException || cause instanceof UnknownHostException) {
        return "its host name is unknown";
      } else if (cause instanceof SSLHandshakeException) {
        return "the TLS handshake failed";
      }
    }
    return "Blob storage did not answer";
  }

  private static MigrationException refused(BlobStorageException error, ConnectionSpec connection) {
    int status = error.getStatusCode();
    BlobErrorCode code = error.getErrorCode();
    String answer = "Blob storage answered " + status + (code == null ? "" : " " + code) + ". ";
    if (BlobErrorCode.CONTAINER_NOT_FOUND.equals(code)) {
      return failure(
          Reason.InvalidSpec,
          connection,
          "the container does not exist. Create it, or mend the url.");
    } else if (connection.credential() != Auth.Secret && (status == 401 || status == 403)) {
      return failure(
          status == 401 ? Reason.AuthenticationFailed : Reason.PermissionDenied,
          connection,
          answer
              + "Give its "
              + connection.credential()
              + " the roles Storage Blob Data Contributor on the container and Storage Blob Delegator on the account. Check that both are in one tenant, and that the account's firewall lets the worker in.");
    } else if (String.valueOf(code).matches("Authorization\\w+Mismatch")) {
      return failure(
          Reason.PermissionDenied,
          connection,
          answer
              + "Put a SAS with read, write, delete and list on the container into Secret "
              + connection.secretName()
              + ".");
    } else if (status == 401 || status == 403) {
      return failure(
          Reason.AuthenticationFailed,
          connection,
          answer
              + "Check accountKey or sasToken in Secret "
              + connection.secretName()
              + ", a token's expiry, and that the account's firewall lets the worker in.");
    } else if (status >= 500 || status == 408 || status == 429) {
      return failure(
          Reason.ServerUnavailable, connection, answer + "It is busy or failing; try again later.");
    }
    return failure(
        Reason.StatementFailed,
        connection,
        answer + "Check that the url names a container for block blobs that may be deleted.");
  }

  public static MigrationException failure(
      Reason reason, ConnectionSpec connection, String message) {
    return new MigrationException(reason, "connection " + connection.name() + ": " + message);
  }
}
