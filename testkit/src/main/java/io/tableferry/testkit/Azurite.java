package io.tableferry.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Microsoft's Blob storage emulator on loopback, with one account whose key is random. */
public final class Azurite implements AutoCloseable {
  private static final String ACCOUNT = "ferry";
  private static final String SAS_VERSION = "2021-08-06";
  private static final String IN_MEMORY = "--inMemoryPersistence";
  private static final Pattern LISTENING =
      Pattern.compile("listens on (https?://127\\.0\\.0\\.1:\\d+)");

  /** Ends the server when its standard input closes, so that it cannot outlive a killed JVM. */
  private static final String EXIT_WITH_PARENT =
      "data:text/javascript,process.stdin.on('end',()=>process.exit()).resume().unref()";

  private static final Supplier<Azurite> SHARED = Suppliers.memoize(Azurite::start);
  private static final Supplier<Azurite> SECURE =
      Suppliers.memoize(
          () ->
              start(
                  List.of(
                      IN_MEMORY,
                      "--oauth=basic",
                      "--cert=" + Certificates.shared().certificateFile(),
                      "--key=" + Certificates.shared().keyFile())));

  private final HttpClient http;
  private final List<String> options;
  private final String accountUrl;
  private final String key;
  private final AtomicInteger containers = new AtomicInteger();
  private Process process;

  private Azurite(List<String> options, String key) throws IOException {
    this.options = options;
    this.key = key;
    process = launch(options, key, 0);
    accountUrl = awaitAddress(process) + "/" + ACCOUNT;
    HttpClient.Builder client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    this.http =
        (accountUrl.startsWith("https:")
                ? client.sslContext(Certificates.shared().clientContext())
                : client)
            .build();
  }

  /** One server for all tests of this JVM; it stops when the JVM does. */
  public static Azurite shared() {
    return SHARED.get();
  }

  /**
   * A second shared server, over HTTPS, that also accepts Entra tokens. It checks their audience
   * and expiry, but not their signature or roles.
   */
  public static Azurite secure() {
    return SECURE.get();
  }

  /** Installs Azurite under .tools if it is not there. Blobs are kept in memory. */
  public static Azurite start() {
    return start(List.of(IN_MEMORY));
  }

  /** Starts a server that keeps its blobs in the folder, so that they survive a restart. */
  public static Azurite startIn(Path folder) throws IOException {
    return start(List.of("--location=" + Files.createDirectories(folder).toAbsolutePath()));
  }

  private static Azurite start(List<String> options) {
    byte[] secret = new byte[64];
    new SecureRandom().nextBytes(secret);
    try {
      return new Azurite(options, Base64.getEncoder().encodeToString(secret));
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Azurite did not start. It needs Node.js 20 or later, and npm.", e);
    }
  }

  private static Process launch(List<String> options, String key, int port) throws IOException {
    ProcessBuilder command =
        new ProcessBuilder(
                "node",
                "--import",
                EXIT_WITH_PARENT,
                "node_modules/azurite/dist/src/blob/main.js",
                "--blobHost=127.0.0.1",
                "--blobPort=" + port,
                "--silent",
                "--skipApiVersionCheck",
                "--disableTelemetry")
            .directory(install().toFile())
            .redirectErrorStream(true);
    command.command().addAll(options);
    command.environment().put("AZURITE_ACCOUNTS", ACCOUNT + ":" + key);
    return command.start();
  }

  /**
   * Stops the server and starts another on the same port. The server is not killed, because Azurite
   * saves only every few seconds. A kill would lose acknowledged writes, which Azure never does.
   */
  public void restart() throws IOException {
    if (!process.isAlive()) {
      throw new IllegalStateException("Azurite was not running");
    }
    process.toHandle().destroy();
    // Wait for the exit: Azurite can report that it has closed while it is still saving.
    if (process.onExit().orTimeout(2, TimeUnit.MINUTES).join().exitValue() != 0) {
      throw new IOException("Azurite failed as it saved");
    }
    process = launch(options, key, URI.create(accountUrl).getPort());
    awaitAddress(process);
  }

  private static synchronized Path install() throws IOException {
    byte[] lockFile = resource("package-lock.json");
    String version = Hashing.sha256().hashBytes(lockFile).toString().substring(0, 8);
    Path home =
        Path.of(System.getProperty("tableferry.root", ""), ".tools", "azurite-" + version)
            .toAbsolutePath();
    Path installed = Files.createDirectories(home).resolve("installed");
    try (FileChannel lock =
        FileChannel.open(
            home.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      lock.lock();
      if (!Files.exists(installed)) {
        Files.write(home.resolve("package.json"), resource("package.json"));
        Files.write(home.resolve("package-lock.json"), lockFile);
        Process npm =
            new ProcessBuilder(
                    "npm",
                    "ci",
                    "--prefix",
                    home.toString(),
                    "--no-audit",
                    "--no-fund",
                    "--ignore-scripts")
                .redirectErrorStream(true)
                .start();
        String output = new String(npm.getInputStream().readAllBytes(), UTF_8);
        if (npm.onExit().join().exitValue() != 0) {
          throw new IOException("npm failed: " + output);
        }
        Files.createFile(installed);
      }
    }
    return home;
  }

  private static byte[] resource(String name) throws IOException {
    return Resources.toByteArray(Resources.getResource(Azurite.class, "azurite/" + name));
  }

  private static String awaitAddress(Process process) throws IOException {
    BufferedReader lines = process.inputReader(UTF_8);
    StringBuilder output = new StringBuilder();
    for (String line; (line = lines.readLine()) != null; ) {
      Matcher address = LISTENING.matcher(line);
      if (address.find()) {
        return address.group(1);
      }
      output.append(line).append('\n');
    }
    throw new IOException("Azurite ended: " + output);
  }

  public String accountKey() {
    return key;
  }

  /** The URL of a new, empty container. */
  public String newContainer() {
    return newContainer("staging" + containers.incrementAndGet());
  }

  public String newContainer(String name) {
    String url = accountUrl + "/" + name;
    send("PUT", url + "?restype=container&", new byte[0]);
    return url;
  }

  /**
   * An account SAS that is valid for a day. Permissions are letters of {@code rwdlc}, in that
   * order.
   */
  public String sasToken(String permissions) {
    String expiry =
        Instant.now().plus(Duration.ofDays(1)).truncatedTo(ChronoUnit.SECONDS).toString();
    String signed =
        String.join("\n", ACCOUNT, permissions, "b", "co", "", expiry, "", "", SAS_VERSION, "", "");
    byte[] signature =
        Hashing.hmacSha256(Base64.getDecoder().decode(key)).hashString(signed, UTF_8).asBytes();
    return "sv=%s&ss=b&srt=co&sp=%s&se=%s&sig=%s"
        .formatted(
            SAS_VERSION,
            permissions,
            URLEncoder.encode(expiry, UTF_8),
            URLEncoder.encode(Base64.getEncoder().encodeToString(signature), UTF_8));
  }

  /** The names of a container's blobs, unfinished uploads included, up to 5,000. */
  public List<String> blobs(String containerUrl) {
    return Pattern.compile("<Name>(.*?)</Name>")
        .matcher(
            send(
                "GET",
                containerUrl + "?restype=container&comp=list&include=uncommittedblobs&",
                new byte[0]))
        .results()
        .map(name -> name.group(1))
        .toList();
  }

  public void put(String blobUrl, byte[] content) {
    send("PUT", blobUrl + "?", content);
  }

  public void delete(String blobUrl) {
    send("DELETE", blobUrl + "?", new byte[0]);
  }

  private String send(String method, String urlBeforeToken, byte[] body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(urlBeforeToken + sasToken("rwdlc")))
            .header("x-ms-blob-type", "BlockBlob")
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
            .build();
    // Azurite closes a connection after five idle seconds, perhaps just as we use it again.
    HttpResponse<String> response =
        http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
            .exceptionallyCompose(
                closed -> http.sendAsync(request, HttpResponse.BodyHandlers.ofString()))
            .join();
    if (response.statusCode() >= 300) {
      throw new IllegalStateException(
          "Azurite refused " + method + " " + urlBeforeToken + ": " + response.body());
    }
    return response.body();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
