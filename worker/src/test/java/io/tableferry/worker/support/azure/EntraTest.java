package io.tableferry.worker.support.azure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.WarehouseAuth;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Certificates;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import io.tableferry.testkit.entra.AccessTokens;
import io.tableferry.testkit.entra.Issuer;
import io.tableferry.testkit.tds.TdsServer;
import io.tableferry.testkit.tds.synapse.Synapse;
import io.tableferry.worker.contract.CliProcess;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.spi.Secrets;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real azure-identity, drivers and SDK, against the local issuer. */
@Tag("slow")
class EntraTest {
  @TempDir Path folder;

  /** The run takes longer than a token lasts. */
  @Test
  void tokensAreRenewedDuringARun() throws Exception {
    Database source = PostgresServer.shared().newDatabase();
    source.execute(
        "CREATE TABLE slow (n int PRIMARY KEY)", "INSERT INTO slow SELECT generate_series(1, 600)");
    Database pool = TdsServer.shared().newDatabase(new Synapse());
    try (Issuer issuer = Issuer.start(Duration.ofSeconds(3))) {
      String manifest =
          Endpoint.manifest(
              folder,
              """
          target: {connection: to, schema: dst, method: CopyInto}, parallelism: 1, tables: [{schema: public, name: slow,
            where: "CASE WHEN n % 100 = 50 THEN pg_sleep(0.5)::text = '' ELSE true END", partitioning: {column: n, count: 6}}]""",
              Endpoint.of(source),
              Endpoint.of(pool).asApplicationOf(issuer),
              Endpoint.secureStorage().asApplicationOf(issuer));
      Outcome outcome;
      // Azurite cannot check a user delegation SAS of the SDK's newest version.
      try (CliProcess process =
          new CliProcess(
              Map.of("AZURE_STORAGE_SAS_SERVICE_VERSION", "2025-11-05"),
              List.of(),
              "run",
              "-f",
              manifest)) {
        outcome = process.finish().assertSucceeded();
      }

      assertThat(pool.number("SELECT COUNT(DISTINCT n) FROM dst.slow")).isEqualTo(600);
      for (String audience : List.of(AccessTokens.SQL, AccessTokens.STORAGE)) {
        String first =
            issuer.grants().stream()
                .filter(grant -> grant.audience().equals(audience))
                .findFirst()
                .orElseThrow()
                .token();
        assertThat(AccessTokens.bearer(first, audience)).as("the first token, by now").isEmpty();
      }
      assertThat(outcome.out()).doesNotContain("eyJ", Issuer.CLIENT_SECRET, "sig=");
    }
  }

  /** A process of its own, whose environment names the issuer and whose hosts file has one name. */
  @Test
  void eachConnectionUsesTheIdentityThatItNamesOverVerifiedTls() throws Exception {
    Database target = TdsServer.shared().newDatabase();
    try (Issuer issuer = Issuer.start(Duration.ofHours(1));
        PostgresServer postgres = PostgresServer.startWithTls()) {
      Database source = postgres.newDatabase("erp");
      source.execute("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
      // Azure's PostgreSQL takes a token where others take a password.
      issuer.onGrant(
          grant -> {
            if (grant.audience().equals(AccessTokens.POSTGRES)) {
              postgres
                  .superuser("erp")
                  .execute("ALTER ROLE ferry PASSWORD '" + grant.token() + "'");
            }
          });
      Endpoint from =
          Endpoint.of(source)
              .replacing("127.0.0.1", Certificates.HOST)
              .appending("?user=ferry")
              .as("auth: WorkloadIdentity")
              .trustingTheCa();
      Endpoint to =
          Endpoint.of(target)
              .replacing("127.0.0.1", Certificates.HOST)
              .replacing(";encrypt=false", "")
              .as("auth: ManagedIdentity")
              .trustingTheCa();

      runAlone(issuer, from, to).assertSucceeded();
      assertThat(target.column("SELECT n FROM dst.t")).containsExactlyInAnyOrder("1", "2");
      assertThat(issuer.grants())
          .extracting(Issuer.Grant::proof, Issuer.Grant::audience)
          .containsExactlyInAnyOrder(
              tuple("assertion", AccessTokens.POSTGRES), tuple("machine", AccessTokens.SQL));

      runAlone(
              issuer,
              from,
              to.as("auth: ManagedIdentity, clientId: " + issuer.newApplication()).trustingTheCa())
          .assertFailed(Reason.AuthenticationFailed, "ManagedIdentity", "Assign the identity");
      runAlone(
              issuer,
              Endpoint.of(PostgresServer.shared().newDatabase())
                  .replacing("127.0.0.1", Certificates.HOST),
              Endpoint.of(target))
          .assertFailed(Reason.InvalidSpec, "does not offer TLS", "sslmode=disable");
    }
  }

  private Outcome runAlone(Issuer issuer, Endpoint from, Endpoint to) throws Exception {
    Path hosts =
        Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost " + Certificates.HOST);
    try (CliProcess process =
        new CliProcess(
            issuer.environment(folder),
            List.of("-Djdk.net.hosts.file=" + hosts),
            "run",
            "-f",
            Endpoint.manifest(folder, "tables: [{schema: public, name: t}]", from, to))) {
      return process.finish();
    }
  }

  @Test
  void refusalsNameTheNextStepAndNoSecret() throws IOException {
    Issuer issuer = Issuer.shared();
    Endpoint target = Endpoint.of(PostgresServer.shared().newDatabase());
    Endpoint sql = Endpoint.of(TdsServer.shared().newDatabase());
    Function<String, Endpoint> as =
        fields -> sql.as(fields).with("clientSecret", Issuer.CLIENT_SECRET).trustingTheCa();
    String known = issuer.servicePrincipal(Issuer.CLIENT_ID);
    String stranger = issuer.newApplication();

    List<Outcome> refusals =
        List.of(
            as.apply(known)
                .with("clientSecret", "wrong~4711")
                .planAsSource(target, folder)
                .assertFailed(
                    Reason.AuthenticationFailed, "AADSTS7000215", "clientSecret in Secret from"),
            as.apply(issuer.servicePrincipal(Issuer.TENANT))
                .planAsSource(target, folder)
                .assertFailed(Reason.AuthenticationFailed, "no such application"),
            as.apply(known.replace(Issuer.TENANT, "other.example"))
                .planAsSource(target, folder)
                .assertFailed(Reason.AuthenticationFailed, "no such tenant"),
            as.apply(issuer.servicePrincipal(stranger))
                .planAsSource(target, folder)
                .assertFailed(
                    Reason.AuthenticationFailed,
                    "18456",
                    "Token: ***",
                    "Create a user for",
                    stranger),
            sql.as(known)
                .with("clientSecret", Issuer.CLIENT_SECRET)
                .planAsSource(target, folder)
                .assertFailed(Reason.InvalidSpec, "at the authority", "ca.crt"),
            sql.as(known)
                .trustingTheCa()
                .planAsSource(target, folder)
                .assertFailed(Reason.SecretIncomplete, "clientSecret"),
            target
                .asApplicationOf(issuer)
                .planAsSource(target, folder)
                .assertFailed(Reason.InvalidSpec, "?user=NAME"));
    assertThat(refusals)
        .allSatisfy(outcome -> assertThat(outcome.toString()).doesNotContain("eyJ", "4711"));
  }

  @Test
  void anAuthorityThatIsFailingIsWorthAnotherTry() {
    try (Issuer issuer = Issuer.start(Duration.ofHours(1))) {
      issuer.failWith(503);
      assertThatThrownBy(
              () ->
                  new Entra(
                          application(
                              ConnectionType.valueOf("SqlServer"),
                              "jdbc:sqlserver://127.0.0.1",
                              issuer),
                          SECRETS)
                      .databaseToken("database"))
          .isInstanceOfSatisfying(
              MigrationException.class,
              e -> assertThat(e.reason()).isEqualTo(Reason.ServerUnavailable));
    }
  }

  @Test
  void aWarehouseGetsADelegatedSasOrItsOwnIdentity() {
    BlobAccess storage =
        new BlobAccess(
            application(
                ConnectionType.valueOf("AzureBlob"),
                Azurite.secure().newContainer(),
                Issuer.shared()),
            SECRETS);
    WarehouseCredential signed = WarehouseCredential.forFabricCopy(storage);
    assertThat(signed.clause())
        .contains("'Shared Access Signature'", "sp=rl", "spr=https&", "skoid=" + Issuer.CLIENT_ID)
        .doesNotContain(Issuer.CLIENT_SECRET);
    String signature = signed.clause().replaceAll(".*sig=([^&']*).*", "$1");
    assertThat(
            signed.redact(
                "at ?sig="
                    + signature
                    + " or "
                    + signature
                    + " or "
                    + URLDecoder.decode(signature, UTF_8)))
        .isEqualTo("at ?sig=*** or *** or ***");

    // Nothing is dialled for these.
    BlobAccess closed =
        new BlobAccess(
            new ConnectionSpec(
                "lake",
                ConnectionType.valueOf("AzureBlob"),
                "https://a.dfs.example.com/box/in",
                "lake",
                null,
                null,
                null,
                null,
                WarehouseAuth.ManagedIdentity,
                null,
                null,
                null,
                null,
                null,
                null),
            (secret, key) -> Optional.of("a2V5").filter(value -> key.equals("accountKey")));
    assertThat(
            List.of(
                WarehouseCredential.forSynapseCopy(closed),
                WarehouseCredential.forPolyBase(closed),
                WarehouseCredential.forFabricCopy(closed)))
        .extracting(WarehouseCredential::clause, it -> it.url("f"))
        .containsExactly(
            tuple("IDENTITY = 'Managed Identity'", "https://a.dfs.example.com/box/in/f"),
            tuple("IDENTITY = 'Managed Service Identity'", "https://a.dfs.example.com/box/in/f"),
            tuple("IDENTITY = 'Workspace Identity'", "https://a.blob.example.com/box/in/f"));
    assertThat(WarehouseCredential.forPolyBase(closed).dataSourceLocation())
        .isEqualTo("abfss://box@a.dfs.example.com");

    BlobAccess hidden =
        new BlobAccess(
            application(
                ConnectionType.valueOf("AzureBlob"),
                Azurite.secure().newContainer() + "/_hidden",
                Issuer.shared()),
            SECRETS);
    assertThatThrownBy(() -> WarehouseCredential.forSynapseCopy(hidden))
        .hasMessageContaining("folder that a warehouse may not read");
  }

  private static final Secrets SECRETS =
      (secret, key) ->
          Optional.ofNullable(
              Map.of("clientSecret", Issuer.CLIENT_SECRET, "ca.crt", Certificates.shared().pem())
                  .get(key));

  private static ConnectionSpec application(ConnectionType type, String url, Issuer issuer) {
    return new ConnectionSpec(
        "it",
        type,
        url,
        "it",
        Auth.ServicePrincipal,
        Issuer.CLIENT_ID,
        Issuer.TENANT,
        issuer.authorityHost(),
        null,
        null,
        null,
        null,
        null,
        null,
        null);
  }
}
