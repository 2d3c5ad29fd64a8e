package io.tableferry.api;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Which credential and limits fit which connection. Each rule is here as CEL, as a message, and as
 * Java.
 */
final class ConnectionRules {
  private static final String ENTRA = "(has(self.auth) && self.auth != 'Secret')";
  private static final String PRINCIPAL = "(has(self.auth) && self.auth == 'ServicePrincipal')";

  static final String DIRECTORY_CEL =
      "self.type == 'Directory' ? !has(self.auth) && !has(self.secretName) : !has(self.claimName)";
  static final String DIRECTORY =
      "a Directory takes no auth or secretName, and only a Directory takes claimName";
  static final String SECRET_CEL =
      "self.type == 'Directory' || has(self.secretName) || (" + ENTRA + " && !" + PRINCIPAL + ")";
  static final String SECRET =
      "secretName is needed, unless auth is WorkloadIdentity or ManagedIdentity";
  static final String DB2_CEL = "self.type != 'Db2' || !" + ENTRA;
  static final String DB2 = "Db2 takes only a username and password; remove auth";
  static final String FABRIC_CEL = "self.type != 'Fabric' || " + ENTRA;
  static final String FABRIC =
      "Fabric takes no password; set auth to WorkloadIdentity, ManagedIdentity or ServicePrincipal";
  static final String IDS_CEL = "!" + PRINCIPAL + " || (has(self.clientId) && has(self.tenantId))";
  static final String IDS = "a ServicePrincipal needs clientId and tenantId";
  static final String ENTRA_ONLY_CEL =
      ENTRA + " || !(has(self.clientId) || has(self.tenantId) || has(self.authorityHost))";
  static final String ENTRA_ONLY =
      "clientId, tenantId and authorityHost need auth WorkloadIdentity, ManagedIdentity or ServicePrincipal";
  static final String TENANT_CEL =
      "!has(self.tenantId) || !has(self.auth) || self.auth != 'ManagedIdentity'";
  static final String TENANT = "a ManagedIdentity is in its machine's tenant; remove tenantId";
  static final String WAREHOUSE_CEL = "self.type == 'AzureBlob' || !has(self.warehouseAuth)";
  static final String WAREHOUSE =
      "warehouseAuth belongs on the AzureBlob connection that the warehouse reads";

  /** Rows come in batches of up to 2,048, and at this rate one is due every ten seconds. */
  private static final int MIN_ROWS_PER_READER = 200;

  static final String RATE_CEL =
      "!has(self.maxRowsPerSecond) || (has(self.maxConnections) && self.maxRowsPerSecond >= "
          + MIN_ROWS_PER_READER
          + " * self.maxConnections)";
  static final String RATE =
      "maxRowsPerSecond is shared out equally, so it needs maxConnections, and at least "
          + MIN_ROWS_PER_READER
          + " rows for each";

  static final String TIMEOUTS_CEL =
      "!has(self.timeouts) || (self.type != 'Directory' && (self.type != 'AzureBlob' || !has(self.timeouts.statementSeconds)))";
  static final String TIMEOUTS = "a Directory takes no timeouts, and AzureBlob only stallSeconds";

  static final String SNAPSHOTS_CEL = "self.type == 'SqlServer' || !has(self.databaseSnapshots)";
  static final String SNAPSHOTS = "only a SqlServer connection takes databaseSnapshots";

  private ConnectionRules() {}

  /** By message, whether each rule holds. */
  static Map<String, Boolean> check(ConnectionSpec it) {
    Auth auth = it.credential();
    boolean entra = auth != Auth.Secret;
    boolean directory = it.type() == ConnectionType.Directory;
    Map<String, Boolean> holds = new LinkedHashMap<>();
    holds.put(
        DIRECTORY,
        directory ? it.auth() == null && it.secretName() == null : it.claimName() == null);
    holds.put(SECRET, directory || it.secretName() != null || !auth.needsSecret());
    holds.put(DB2, it.type() != ConnectionType.Db2 || !entra);
    holds.put(FABRIC, it.type() != ConnectionType.Fabric || entra);
    holds.put(
        IDS, auth != Auth.ServicePrincipal || (it.clientId() != null && it.tenantId() != null));
    holds.put(
        ENTRA_ONLY,
        entra || (it.clientId() == null && it.tenantId() == null && it.authorityHost() == null));
    holds.put(TENANT, it.tenantId() == null || auth != Auth.ManagedIdentity);
    holds.put(WAREHOUSE, it.type() == ConnectionType.AzureBlob || it.warehouseAuth() == null);
    holds.put(
        RATE,
        it.maxRowsPerSecond() == null
            || (it.maxConnections() != null
                && it.maxRowsPerSecond() >= MIN_ROWS_PER_READER * it.maxConnections()));
    holds.put(
        TIMEOUTS,
        it.timeouts() == null
            || (!directory
                && (it.type() != ConnectionType.AzureBlob
                    || it.timeouts().statementSeconds() == null)));
    holds.put(SNAPSHOTS, it.type() == ConnectionType.SqlServer || it.databaseSnapshots() == null);
    return holds;
  }
}
