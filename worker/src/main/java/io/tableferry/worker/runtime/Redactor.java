package io.tableferry.worker.runtime;

import io.tableferry.api.ConnectionSpec;
import io.tableferry.worker.spi.Diagnostics;
import io.tableferry.worker.spi.Secrets;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Remembers the secrets that were read, to remove them from servers' error messages. */
public final class Redactor implements Secrets {
  /**
   * Matches Entra tokens and SAS signatures. They are made while a step runs, so no Secret holds
   * them.
   */
  private static final Pattern TOKEN =
      Pattern.compile("\\beyJ[-\\w]{8,}+\\.[-\\w.]*+|(?<=[?&;]sig=)[^&\\s'\"]++");

  private final Secrets secrets;
  private final Diagnostics diagnostics;
  private final Set<String> handedOut = ConcurrentHashMap.newKeySet();

  public Redactor(Secrets secrets) {
    this.secrets = secrets;
    this.diagnostics = secrets.diagnostics();
  }

  /** Also writes {@link Diagnostics}, without secrets, to the outputs that are not null. */
  public Redactor(
      Secrets secrets, @Nullable Consumer<String> debugLog, @Nullable Consumer<String> terminal) {
    this.secrets = secrets;
    this.diagnostics = new Diagnostics(debugLog, terminal, this::redact);
  }

  @Override
  public Diagnostics diagnostics() {
    return diagnostics;
  }

  @Override
  public String loginOrigin(ConnectionSpec connection) {
    return secrets.loginOrigin(connection);
  }

  @Override
  public Optional<String> value(String secretName, String key) {
    Optional<String> value = secrets.value(secretName, key);
    if (!key.equals("username")) {
      value.map(String::strip).filter(text -> !text.isEmpty()).ifPresent(handedOut::add);
    }
    return value;
  }

  /**
   * Hides secrets as whole words only. Hiding a short password inside other words would reveal it.
   */
  String redact(String message) {
    for (String secret : handedOut) {
      message =
          message.replaceAll(
              "(?<![\\p{Alnum}])" + Pattern.quote(secret) + "(?![\\p{Alnum}])", "***");
    }
    return TOKEN.matcher(message).replaceAll("***");
  }
}
