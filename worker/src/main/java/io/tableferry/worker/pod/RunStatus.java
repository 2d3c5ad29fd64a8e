package io.tableferry.worker.pod;

import com.google.common.base.Suppliers;
import com.google.common.net.HostAndPort;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.PodContract;
import io.tableferry.contract.Reason;
import io.tableferry.contract.RunPlan;
import io.tableferry.worker.support.tls.PrivateCa;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;

/** Patches the status of this pod's MigrationRun, which is all that its account may write. */
final class RunStatus {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final Path account;
  private final URI address;
  private final Supplier<HttpClient> client = Suppliers.memoize(this::connect);

  RunStatus(PodEnvironment pod, String namespace) {
    account = pod.path(PodContract.ACCOUNT_FOLDER);
    address =
        URI.create(
            "https://%s/apis/tableferry.io/v1alpha1/namespaces/%s/migrationruns/%s/status?fieldManager=tableferry-worker"
                .formatted(
                    HostAndPort.fromParts(
                        pod.text("KUBERNETES_SERVICE_HOST"),
                        Integer.parseInt(pod.text("KUBERNETES_SERVICE_PORT"))),
                    namespace,
                    pod.text(PodContract.RUN)));
  }

  /** Merges these keys into the status. */
  void patch(Map<String, ?> keys) {
    // An older CRD would silently drop the tables that are left out, and the run would succeed.
    boolean strict = keys.get("plan") instanceof RunPlan plan && plan.leftOut() != null;
    try {
      // Read the token each time, since the kubelet renews it.
      String token = Files.readString(account.resolve("token")).strip();
      byte[] body = PodEnvironment.JSON.writeValueAsBytes(Map.of("status", keys));
      HttpRequest request =
          HttpRequest.newBuilder(strict ? URI.create(address + "&fieldValidation=Strict") : address)
              .timeout(TIMEOUT)
              .header("Authorization", "Bearer " + token)
              .header("Content-Type", "application/merge-patch+json")
              .method("PATCH", HttpRequest.BodyPublishers.ofByteArray(body))
              .build();
      int code = client.get().send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
      if (code == 403) {
        throw failed(
            "its service account may not patch migrationruns/status. Bind it to the Role tableferry-worker");
      }
      if (strict && (code == 400 || code == 422)) {
        throw failed("the API server refused the plan. Apply the CRDs of this release");
      }
      if (code != 200) {
        throw failed("the API server answered " + code);
      }
    } catch (IOException e) {
      throw failed(e.toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failed("it was interrupted");
    }
  }

  private HttpClient connect() {
    try {
      return HttpClient.newBuilder()
          .sslContext(PrivateCa.read(account.resolve("ca.crt")).exclusiveContext())
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .connectTimeout(TIMEOUT)
          .build();
    } catch (MigrationException e) {
      throw failed("its service account has no readable ca.crt");
    }
  }

  /** Even "forbidden" is transient: a GitOps tool may not have created the RoleBinding yet. */
  private static MigrationException failed(String cause) {
    return new MigrationException(
        Reason.ConnectionFailed, "The worker cannot report to Kubernetes: " + cause + ".");
  }
}
