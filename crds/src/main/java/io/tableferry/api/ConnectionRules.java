package io.tableferry.api;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.tableferry.api.ConnectionType.Trait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Which URL, credential and limits fit which connection. The rules follow from the list of engines,
 * so they are no annotations: {@code ./dev crds} adds them to the CRDs.
 */
public final class ConnectionRules {
  private static final String ENTRA = "(has(self.auth) && self.auth != 'Secret')";
  private static final String PRINCIPAL = "(has(self.auth) && self.auth == 'ServicePrincipal')";
  private static final String SECRET_IN_URL =
      "(?i)(password|pwd|secret|token|apikey|providerclientkey|[?&]sig) *=|//[^/;?]*@";

  /** Rows come in batches of up to 2,048, and at this rate one is due every ten seconds. */
  private static final int MIN_ROWS_PER_READER = 200;

  /** One rule, as CEL for the API server and as Java for the command. */
  public record Rule(String message, String cel, Predicate<ConnectionSpec> holds) {}

  private ConnectionRules() {}

  public static List<Rule> all() {
    String folder = ConnectionType.listed(Trait.Mounted);
    String blob = ConnectionType.listed(Trait.BlobStorage);
    List<Rule> rules = new ArrayList<>();
    rules.add(urlFitsType());
    rules.add(
        new Rule(
            "url may not hold a password or token; put it in the connection's Secret",
            "!self.url.matches('" + SECRET_IN_URL + "')",
            it -> !Pattern.compile(SECRET_IN_URL).matcher(it.url()).find()));
    rules.add(
        new Rule(
            "a %s takes no auth or secretName, and only a %s takes claimName"
                .formatted(folder, folder),
            has(Trait.Mounted)
                + " ? !has(self.auth) && !has(self.secretName) : !has(self.claimName)",
            it ->
                it.type().has(Trait.Mounted)
                    ? it.auth() == null && it.secretName() == null
                    : it.claimName() == null));
    rules.add(
        new Rule(
            "secretName is needed, unless auth is WorkloadIdentity or ManagedIdentity",
            "%s || has(self.secretName) || (%s && !%s)"
                .formatted(has(Trait.Mounted), ENTRA, PRINCIPAL),
            it ->
                it.type().has(Trait.Mounted)
                    || it.secretName() != null
                    || !it.credential().needsSecret()));
    for (String type : ConnectionType.namesWith(Trait.PasswordOnly)) {
      rules.add(
          new Rule(
              type + " takes only a username and password; remove auth",
              "self.type != '%s' || !%s".formatted(type, ENTRA),
              it -> !it.type().name().equals(type) || !usesEntra(it)));
    }
    for (String type : ConnectionType.namesWith(Trait.EntraOnly)) {
      rules.add(
          new Rule(
              type
                  + " takes no password; set auth to WorkloadIdentity, ManagedIdentity or ServicePrincipal",
              "self.type != '%s' || %s".formatted(type, ENTRA),
              it -> !it.type().name().equals(type) || usesEntra(it)));
    }
    rules.add(
        new Rule(
            "a ServicePrincipal needs clientId and tenantId",
            "!" + PRINCIPAL + " || (has(self.clientId) && has(self.tenantId))",
            it ->
                it.auth() != Auth.ServicePrincipal
                    || (it.clientId() != null && it.tenantId() != null)));
    rules.add(
        new Rule(
            "clientId, tenantId and authorityHost need auth WorkloadIdentity, ManagedIdentity or ServicePrincipal",
            ENTRA + " || !(has(self.clientId) || has(self.tenantId) || has(self.authorityHost))",
            it ->
                usesEntra(it)
                    || (it.clientId() == null
                        && it.tenantId() == null
                        && it.authorityHost() == null)));
    rules.add(
        new Rule(
            "a ManagedIdentity is in its machine's tenant; remove tenantId",
            "!has(self.tenantId) || !has(self.auth) || self.auth != 'ManagedIdentity'",
            it -> it.tenantId() == null || it.auth() != Auth.ManagedIdentity));
    rules.add(
        new Rule(
            "warehouseAuth belongs on the %s connection that the warehouse reads".formatted(blob),
            has(Trait.BlobStorage) + " || !has(self.warehouseAuth)",
            it -> it.type().has(Trait.BlobStorage) || it.warehouseAuth() == null));
    rules.add(
        new Rule(
            "maxRowsPerSecond is shared out equally, so it needs maxConnections, and at least %s rows for each"
                .formatted(MIN_ROWS_PER_READER),
            "!has(self.maxRowsPerSecond) || (has(self.maxConnections) && self.maxRowsPerSecond >= %s * self.maxConnections)"
                .formatted(MIN_ROWS_PER_READER),
            it ->
                it.maxRowsPerSecond() == null
                    || (it.maxConnections() != null
                        && it.maxRowsPerSecond() >= MIN_ROWS_PER_READER * it.maxConnections())));
    rules.add(
        new Rule(
            "a %s takes no timeouts, and %s only stallSeconds".formatted(folder, blob),
            "!has(self.timeouts) || (%s && (%s || !has(self.timeouts.statementSeconds)))"
                .formatted(lacks(Trait.Mounted), lacks(Trait.BlobStorage)),
            it ->
                it.timeouts() == null
                    || (!it.type().has(Trait.Mounted)
                        && (!it.type().has(Trait.BlobStorage)
                            || it.timeouts().statementSeconds() == null))));
    rules.add(
        new Rule(
            "only a %s connection takes databaseSnapshots"
                .formatted(ConnectionType.listed(Trait.DatabaseSnapshots)),
            has(Trait.DatabaseSnapshots) + " || !has(self.databaseSnapshots)",
            it -> it.type().has(Trait.DatabaseSnapshots) || it.databaseSnapshots() == null));
    return rules;
  }

  private static Rule urlFitsType() {
    List<ConnectionType> types = ConnectionType.values();
    List<String> patterns = types.stream().map(ConnectionType::urlPattern).toList();
    // The pattern of the most types is the last branch, which keeps the CEL short and its cost low.
    String commonest =
        Collections.max(patterns, comparing(it -> Collections.frequency(patterns, it)));
    String branches =
        types.stream()
            .filter(type -> !type.urlPattern().equals(commonest))
            .map(type -> "self.type == '%s' ? '^%s' : ".formatted(type, type.urlPattern()))
            .collect(joining());
    String examples =
        types.stream()
            .sorted(
                comparing((ConnectionType type) -> type.has(Trait.Files))
                    .thenComparing(type -> type.has(Trait.Files) ? type.name() : type.urlPattern()))
            .map(
                type ->
                    type.urlPattern().replace("?", "")
                        + (type.has(Trait.Files) ? " for " + type : ""))
            .distinct()
            .collect(joining(", "));
    return new Rule(
        "url must fit the type: " + examples.replaceFirst(", ([^,]+)$", ", or $1"),
        "self.url.matches(%s'^%s')".formatted(branches, commonest),
        it -> Pattern.compile(it.type().urlPattern()).matcher(it.url()).lookingAt());
  }

  private static boolean usesEntra(ConnectionSpec connection) {
    return connection.credential() != Auth.Secret;
  }

  /** The CEL of this method and the next needs no parentheses where the rules above use it. */
  private static String has(Trait trait) {
    return ConnectionType.namesWith(trait).stream()
        .map(type -> "self.type == '" + type + "'")
        .collect(joining(" || "));
  }

  private static String lacks(Trait trait) {
    return ConnectionType.namesWith(trait).stream()
        .map(type -> "self.type != '" + type + "'")
        .collect(joining(" && "));
  }
}
