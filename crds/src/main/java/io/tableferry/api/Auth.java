package io.tableferry.api;

/** The kind of credential that a connection uses. There is no fallback to another kind. */
public enum Auth {
  /** A password, an account key or a shared access signature, from a Kubernetes Secret. */
  Secret,
  WorkloadIdentity,
  ManagedIdentity,
  ServicePrincipal;

  public boolean needsSecret() {
    return this == Secret || this == ServicePrincipal;
  }
}
