package io.tableferry.worker.support.azure;

import io.tableferry.testkit.Azurite;
import io.tableferry.testkit.Certificates;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.entra.Issuer;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A connection as a test spells it out: its fields in flow YAML, and its Secret. */
record Endpoint(String type, String url, String fields, Map<String, String> secret) {

  static Endpoint of(Database database) {
    return new Endpoint(database.type(), database.url(), database.authFields(), database.secret());
  }

  static Endpoint secureStorage() {
    return new Endpoint(
        "AzureBlob",
        Azurite.secure().newContainer(),
        "",
        Map.of("accountKey", Azurite.secure().accountKey()));
  }

  Endpoint replacing(String inUrl, String by) {
    return new Endpoint(type, url.replace(inUrl, by), fields, secret);
  }

  Endpoint appending(String toUrl) {
    return new Endpoint(type, url + toUrl, fields, secret);
  }

  Endpoint with(String key, String value) {
    Map<String, String> more = new HashMap<>(secret);
    more.put(key, value);
    return new Endpoint(type, url, fields, more);
  }

  Endpoint trustingTheCa() {
    return with("ca.crt", Certificates.shared().pem());
  }

  /** With these fields, and none of its former secrets. */
  Endpoint as(String auth) {
    return new Endpoint(type, url, ", " + auth, Map.of());
  }

  Endpoint asApplicationOf(Issuer issuer) {
    return as(issuer.servicePrincipal(Issuer.CLIENT_ID))
        .with("clientSecret", Issuer.CLIENT_SECRET)
        .trustingTheCa();
  }

  /** Plans a migration between this connection and another, which must fail on this one. */
  Outcome planAsSource(Endpoint target, Path folder) throws IOException {
    return Outcome.ofCli(
        "plan", "-f", manifest(folder, "tables: [{schema: public, name: t}]", this, target));
  }

  /** A source, a target, and perhaps staging. */
  static String manifest(Path folder, String spec, Endpoint... endpoints) throws IOException {
    StringBuilder text = new StringBuilder();
    List<String> connections = new ArrayList<>();
    for (Endpoint it : endpoints) {
      String name = List.of("from", "to", "lake").get(connections.size());
      connections.add(
          "{name: %s, type: %s, url: %s%s%s}"
              .formatted(
                  name,
                  it.type,
                  Scenario.yaml(it.url),
                  it.secret.isEmpty() ? "" : ", secretName: " + name,
                  it.fields));
      text.append(
          "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: %s}\n---\n"
              .formatted(name, Scenario.yaml(it.secret)));
    }
    text.append(
        """
        {apiVersion: tableferry.io/v1alpha1, kind: IntegrationRuntime, metadata: {name: default}, spec: {connections: %s}}
        ---
        {apiVersion: tableferry.io/v1alpha1, kind: TableMigration, metadata: {name: test}, spec: {source: {connection: from}, %s%s%s}}
        """
            .formatted(
                connections,
                spec.contains("target:") ? "" : "target: {connection: to, schema: dst}, ",
                endpoints.length > 2 ? "staging: {connection: lake}, " : "",
                spec));
    return Files.writeString(Files.createTempFile(folder, "migration", ".yaml"), text).toString();
  }
}
