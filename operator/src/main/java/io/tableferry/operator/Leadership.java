package io.tableferry.operator;

import com.google.common.base.Strings;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElector;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Elects one operator replica as leader. The SDK's election is not used: it keeps a stopped
 * leader's lease until it expires, and makes standby replicas fill their caches.
 */
final class Leadership {
  /** EX_TEMPFAIL, which tells this exit from a crash. */
  private static final int EXIT_LEASE_LOST = 75;

  private static final Logger LOG = LoggerFactory.getLogger(Leadership.class);

  private final String holder;
  private final LeaderElector elector;
  private final CompletableFuture<Boolean> elected = new CompletableFuture<>();
  private volatile @Nullable CompletableFuture<?> election;
  private volatile boolean standsBy;
  private volatile boolean resigned;

  Leadership(Settings.Lease lease) {
    holder = lease.holder();
    Duration term = Duration.ofSeconds(lease.seconds());
    // Requests are short and not retried, so that a leader that is cut off exits before its lease
    // expires.
    KubernetesClient client =
        new KubernetesClientBuilder()
            .withConfig(
                new ConfigBuilder()
                    .withRequestRetryBackoffLimit(0)
                    .withRequestTimeout((int) term.dividedBy(6).toMillis())
                    .build())
            .build();
    elector =
        client
            .leaderElector()
            .withConfig(
                new LeaderElectionConfigBuilder()
                    .withName(lease.name())
                    .withLock(new LeaseLock(client.getNamespace(), lease.name(), holder))
                    .withLeaseDuration(term)
                    .withRenewDeadline(term.dividedBy(2))
                    .withRetryPeriod(term.dividedBy(6))
                    .withReleaseOnCancel(false)
                    .withLeaderCallbacks(
                        new LeaderCallbacks(() -> elected.complete(true), this::lost, this::follow))
                    .build())
            .build();
  }

  /**
   * Starts the election. Once elected, runs {@code lead} on another thread, since this one must
   * keep renewing the lease.
   */
  void seek(Runnable lead) {
    var unused = elected.thenRunAsync(lead);
    election = elector.start();
  }

  /** Whether another replica is known to lead. */
  boolean standsBy() {
    return standsBy;
  }

  void resign() {
    resigned = true;
    if (election != null) {
      election.cancel(false);
    }
    try {
      elector.release();
    } catch (KubernetesClientException e) {
      LOG.warn("Could not give up the lease; it will expire: {}", e.getMessage());
    }
  }

  private void follow(@Nullable String leader) {
    standsBy = !holder.equals(leader);
    if (!Strings.isNullOrEmpty(leader)) {
      LOG.info("The leader is {}", leader);
    }
  }

  /**
   * Halts at once. An orderly shutdown would let reconciles finish while the next leader is already
   * working.
   */
  private void lost() {
    if (!resigned) {
      LOG.error("Lost the lease; exiting");
      Runtime.getRuntime().halt(EXIT_LEASE_LOST);
    }
  }
}
