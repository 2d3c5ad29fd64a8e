package io.tableferry.operator;

import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import io.smallrye.config.WithName;
import java.util.Optional;
import java.util.Set;

/**
 * The operator's settings, from environment variables: {@code worker.image} is
 * TABLEFERRY_WORKER_IMAGE, and so on.
 */
@ConfigMapping(prefix = "tableferry")
public interface Settings {
  @WithName("worker.image")
  String workerImage();

  /** The namespaces to watch, if not all. */
  Optional<Set<String>> namespaces();

  /** The log format of the operator and its workers. */
  @WithName("log.format")
  @WithDefault("text")
  LogFormat logFormat();

  /** Without a lease there is no leader election, and only one replica may run. */
  Optional<Lease> lease();

  enum LogFormat {
    TEXT,
    JSON
  }

  /** The Lease, in the operator's own namespace, for which its replicas compete. */
  interface Lease {
    String name();

    /**
     * The holder's identity. It is the pod's name, so that a restarted container need not wait for
     * its own lease to expire.
     */
    String holder();

    int seconds();
  }
}
