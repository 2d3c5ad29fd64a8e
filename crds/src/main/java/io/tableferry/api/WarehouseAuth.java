package io.tableferry.api;

/** How a warehouse authenticates to the storage that it loads from. */
public enum WarehouseAuth {
  /** A shared access signature, which is sent in the load statement. */
  Sas,
  /** The pool's managed identity, or the Fabric workspace's identity. No secret is sent. */
  ManagedIdentity
}
