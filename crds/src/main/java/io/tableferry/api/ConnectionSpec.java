package io.tableferry.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A server that workers may connect to, and their login. See {@link ConnectionRules}. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ConnectionSpec(
    @JsonPropertyDescription("The name by which migrations refer to this connection.")
        @Required
        @Size(min = 1, max = 63)
        @Pattern(SpecRules.CONNECTION_NAME)
        String name,
    @JsonPropertyDescription(
            "The kind of server. SqlServer covers Azure SQL; Synapse is a dedicated SQL pool; Fabric is a Warehouse; AzureBlob covers ADLS Gen2; Directory is a mounted folder.")
        @Required
        ConnectionType type,
    @JsonPropertyDescription(
            "A JDBC URL, or for AzureBlob the URL of a container, optionally with a folder. It may not hold a password or token.")
        @Required
        @Size(min = 1, max = 2048)
        String url,
    @JsonPropertyDescription(
            "A Secret in this namespace with the keys username and password; for AzureBlob, accountKey or sasToken; for a ServicePrincipal, clientSecret. Its key ca.crt may hold a private certificate authority.")
        @Size(min = 1, max = 253)
        @Pattern(SpecRules.OBJECT_NAME)
        @Nullable String secretName,
    @JsonPropertyDescription(
            "The credential: Secret (the default), WorkloadIdentity, ManagedIdentity or ServicePrincipal. There is no fallback to another kind.")
        @Nullable Auth auth,
    @JsonPropertyDescription(
            "The Entra identity's application (client) ID. WorkloadIdentity defaults to the service account's, and ManagedIdentity to the machine's own.")
        @Size(max = 36)
        @Pattern("^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$")
        @Nullable String clientId,
    @JsonPropertyDescription(
            "The Entra tenant's ID or domain. WorkloadIdentity defaults to the cluster's.")
        @Size(min = 1, max = 253)
        @Pattern("^[A-Za-z0-9][-.A-Za-z0-9]*$")
        @Nullable String tenantId,
    @JsonPropertyDescription(
            "Entra's address in a sovereign cloud, such as https://login.microsoftonline.us.")
        @Size(max = 253)
        @Pattern("^https://[A-Za-z0-9][-.A-Za-z0-9]*(:[0-9]{1,5})?/?$")
        @Nullable String authorityHost,
    @JsonPropertyDescription(
            "For AzureBlob, how a warehouse logs in to the storage: Sas (the default), or ManagedIdentity for the warehouse's own identity. Storage behind a firewall needs ManagedIdentity.")
        @Nullable WarehouseAuth warehouseAuth,
    @JsonPropertyDescription(
            "For a Directory, the PersistentVolumeClaim that worker pods mount at the url's path.")
        @Size(min = 1, max = 253)
        @Pattern(SpecRules.OBJECT_NAME)
        @Nullable String claimName,
    @JsonPropertyDescription(
            "The most connections that workers hold to this server at once, over all migrations of the runtime. For storage, the most workers. Default: no limit.")
        @Min(1)
        @Max(10_000)
        @Nullable Integer maxConnections,
    @JsonPropertyDescription(
            "The most rows that all workers together read from this source in a second. Each reader gets this divided by maxConnections. Default: no limit.")
        @Min(1)
        @Max(1_000_000_000)
        @Nullable Integer maxRowsPerSecond,
    @JsonPropertyDescription(
            "How long workers wait for an answer before they treat the connection as hung.")
        @Nullable Timeouts timeouts,
    @JsonPropertyDescription(
            "Read lets migrations use this connection only as their source. Default: ReadWrite.")
        @Nullable Access access,
    @JsonPropertyDescription(
            "For a SqlServer source, true lets a run create one database snapshot, so that all its workers read one point in time. The snapshot takes disk space on the server and slows its writes. Default: false.")
        @Nullable Boolean databaseSnapshots) {

  /** Names the login for a message, such as "the user of connection erp". */
  public String describeLogin() {
    return credential() == Auth.Secret
        ? "the user of connection " + name
        : "the connection's " + auth + (clientId == null ? "" : " " + clientId);
  }

  public boolean mayBeWritten() {
    return access != Access.Read;
  }

  public boolean allowsDatabaseSnapshots() {
    return Boolean.TRUE.equals(databaseSnapshots);
  }

  public Auth credential() {
    return requireNonNullElse(auth, Auth.Secret);
  }

  public Duration stallTimeout() {
    Integer seconds = timeouts == null ? null : timeouts.stallSeconds();
    // A request to storage is cheap to send again, so its default timeout is shorter.
    return Duration.ofSeconds(
        requireNonNullElse(seconds, type.has(ConnectionType.Trait.Files) ? 60 : 300));
  }

  public Duration statementTimeout() {
    Integer seconds = timeouts == null ? null : timeouts.statementSeconds();
    return seconds == null ? Duration.ofDays(1) : Duration.ofSeconds(seconds);
  }
}
