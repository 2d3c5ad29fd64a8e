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
 * The rules for a connection's URL, credential and limits. They depend on the list of engines, so
 * they cannot be annotations. {@code ./dev crds} adds them to the CRDs.
 */
public final class ConnectionRules {
  private static final String ENTRA = "(has(self.auth) && self.auth != 'Secret')";
  private static final String PRINCIPAL = "(has(self.auth) && self.auth == 'ServicePrincipal')";
  private static final String SECRET_IN_URL =
      "(?i)(password|pwd|secret|token|apikey|providerclientkey|[?&]sig) *=|//[^/;?]*@";

  /** The lowest rate for one reader. At this rate, a batch of 2,048 rows takes ten seconds. */
  private static final int MIN_ROWS_PER_READER = 200;

  /** One rule, written twice: as CEL for the API server, and as Java for the command line. */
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
    // The most common pattern is the default branch, which keeps the CEL short and cheap.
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

  /** CEL for "the type has this trait". Callers must not need parentheses around it. */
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
