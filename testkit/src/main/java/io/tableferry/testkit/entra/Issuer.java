package io.tableferry.testkit.entra;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.tableferry.testkit.Certificates;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A stand-in for Entra on loopback. It serves the client credentials grant over HTTPS, and a
 * managed identity endpoint like that of App Service.
 */
public final class Issuer implements AutoCloseable {
  public static final String TENANT = "7ab1efe7-0000-4000-8000-000000000001";

  /** The application that every issuer knows. It is also the pod's and the machine's identity. */
  public static final String CLIENT_ID = "7ab1efe7-0000-4000-8000-000000000002";

  public static final String CLIENT_SECRET = "entra~local-4711";
  public static final String SERVICE_ACCOUNT_TOKEN = "projected-local-4711";

  private static final String IDENTITY_HEADER = "machine-local-4711";
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Supplier<Issuer> SHARED =
      Suppliers.memoize(() -> start(Duration.ofHours(1)));

  /**
   * A token that was issued. {@code proof} is how the client logged in: secret, assertion or
   * machine.
   */
  public record Grant(String proof, String audience, String token) {}

  private final HttpsServer authority;
  private final HttpServer machine;
  private final Duration life;
  private final List<String> applications = new CopyOnWriteArrayList<>(List.of(CLIENT_ID));
  private final List<Grant> grants = new CopyOnWriteArrayList<>();
  private volatile Consumer<Grant> listener = grant -> {};
  private volatile int outage;

  private Issuer(Duration life) throws IOException {
    this.life = life;
    InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    authority = HttpsServer.create(loopback, 0);
    authority.setHttpsConfigurator(new HttpsConfigurator(Certificates.shared().serverContext()));
    authority.createContext("/", this::grantToApplication);
    machine = HttpServer.create(loopback, 0);
    machine.createContext("/", this::grantToMachine);
  }

  /** One issuer for all tests of this JVM; it stops when the JVM does. */
  public static Issuer shared() {
    return SHARED.get();
  }

  public static Issuer start(Duration tokenLife) {
    try {
      Issuer issuer = new Issuer(tokenLife);
      // The servers' threads are daemons only if the thread that starts them is.
      Thread starter =
          new Thread(
              () -> {
                issuer.authority.start();
                issuer.machine.start();
              });
      starter.setDaemon(true);
      starter.start();
      Uninterruptibles.joinUninterruptibly(starter);
      return issuer;
    } catch (IOException e) {
      throw new UncheckedIOException("The token issuer did not start", e);
    }
  }

  public String authorityHost() {
    return "https://127.0.0.1:" + authority.getAddress().getPort();
  }

  /**
   * The inline YAML fields that make a connection log in at this issuer. The connection's Secret
   * needs ca.crt.
   */
  public String servicePrincipal(String clientId) {
    return "auth: ServicePrincipal, tenantId: %s, clientId: %s, authorityHost: '%s'"
        .formatted(TENANT, clientId, authorityHost());
  }

  /**
   * The environment variables of a pod that has both a workload identity and a managed identity.
   */
  public Map<String, String> environment(Path folder) throws IOException {
    String endpoint = "http://127.0.0.1:" + machine.getAddress().getPort();
    return Map.of(
        "AZURE_AUTHORITY_HOST",
        authorityHost(),
        "AZURE_TENANT_ID",
        TENANT,
        "AZURE_CLIENT_ID",
        CLIENT_ID,
        "AZURE_FEDERATED_TOKEN_FILE",
        Files.writeString(folder.resolve("token"), SERVICE_ACCOUNT_TOKEN).toString(),
        "IDENTITY_ENDPOINT",
        endpoint + "/token",
        "IDENTITY_HEADER",
        IDENTITY_HEADER,
        // Keeps the Azure library away from the real metadata address, should it fall back on it.
        "AZURE_POD_IDENTITY_AUTHORITY_HOST",
        endpoint);
  }

  /** Registers an application, and returns its client ID. */
  public String newApplication() {
    String clientId = UUID.randomUUID().toString();
    applications.add(clientId);
    return clientId;
  }

  public List<Grant> grants() {
    return List.copyOf(grants);
  }

  /** The listener is called for each new token, before the client receives it. */
  public void onGrant(Consumer<Grant> listener) {
    this.listener = listener;
  }

  /** From now on the authority answers with this HTTP status. */
  public void failWith(int status) {
    outage = status;
  }

  private void grantToApplication(HttpExchange exchange) throws IOException {
    Map<String, String> form = form(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    String clientId = form.getOrDefault("client_id", "");
    String assertion = form.get("client_assertion");
    Optional<String> scope =
        Splitter.on(' ')
            .splitToStream(form.getOrDefault("scope", ""))
            .filter(name -> name.endsWith("/.default"))
            .findFirst();
    if (outage != 0) {
      answer(exchange, outage, Map.of("error", "temporarily_unavailable"));
    } else if (!exchange.getRequestURI().getPath().equals("/" + TENANT + "/oauth2/v2.0/token")) {
      refuse(exchange, 90002, form);
    } else if (!applications.contains(clientId)) {
      refuse(exchange, 700016, form);
    } else if (assertion != null && !assertion.equals(SERVICE_ACCOUNT_TOKEN)) {
      refuse(exchange, 700213, form);
    } else if (assertion == null && !CLIENT_SECRET.equals(form.get("client_secret"))) {
      refuse(exchange, 7000215, form);
    } else if (scope.isEmpty() || !"client_credentials".equals(form.get("grant_type"))) {
      refuse(exchange, 1002012, form);
    } else {
      String token =
          grant(
              assertion == null ? "secret" : "assertion",
              clientId,
              scope.get().replace("/.default", ""));
      answer(
          exchange,
          200,
          Map.of("token_type", "Bearer", "access_token", token, "expires_in", life.toSeconds()));
    }
  }

  private void grantToMachine(HttpExchange exchange) throws IOException {
    Map<String, String> query =
        form(requireNonNullElse(exchange.getRequestURI().getRawQuery(), ""));
    if (!IDENTITY_HEADER.equals(exchange.getRequestHeaders().getFirst("X-IDENTITY-HEADER"))
        || !query.getOrDefault("client_id", CLIENT_ID).equals(CLIENT_ID)) {
      answer(
          exchange,
          400,
          Map.of("statusCode", 400, "message", "Unable to load the proper Managed Identity."));
      return;
    }
    String resource = query.getOrDefault("resource", "");
    answer(
        exchange,
        200,
        Map.of(
            "token_type",
            "Bearer",
            "access_token",
            grant("machine", CLIENT_ID, resource),
            "resource",
            resource,
            "expires_on",
            String.valueOf(Instant.now().plus(life).getEpochSecond())));
  }

  private String grant(String proof, String clientId, String audience) {
    Grant grant = new Grant(proof, audience, AccessTokens.issue(clientId, audience, life));
    grants.add(grant);
    listener.accept(grant);
    return grant.token();
  }

  /**
   * The error quotes the request, secret included, because Entra does not promise to leave it out.
   */
  private static void refuse(HttpExchange exchange, int code, Map<String, String> form)
      throws IOException {
    answer(
        exchange,
        code == 7000215 ? 401 : 400,
        Map.of(
            "error",
            "invalid_client",
            "error_codes",
            List.of(code),
            "error_description",
            "AADSTS" + code + ": Refused " + form));
  }

  private static Map<String, String> form(String text) {
    return Maps.transformValues(
        Splitter.on('&').omitEmptyStrings().withKeyValueSeparator('=').split(text),
        value -> URLDecoder.decode(value, UTF_8));
  }

  private static void answer(HttpExchange exchange, int status, Map<String, Object> body)
      throws IOException {
    try (exchange) {
      byte[] bytes = JSON.writeValueAsBytes(body);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  @Override
  public void close() {
    authority.stop(0);
    machine.stop(0);
  }
}
