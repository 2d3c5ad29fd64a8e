package io.tableferry.worker.runtime;

import io.tableferry.worker.spi.Secrets;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Hands out Secrets and remembers them, so that none gets into a message by way of a server's
 * error.
 */
public final class Redactor implements Secrets {
  /** Entra's tokens and a SAS's signature are made while a step runs, and are in no Secret. */
  private static final Pattern TOKEN =
      Pattern.compile("\\beyJ[-\\w]{8,}+\\.[-\\w.]*+|(?<=[?&;]sig=)[^&\\s'\"]++");

  private final Secrets secrets;
  private final Set<String> handedOut = ConcurrentHashMap.newKeySet();

  public Redactor(Secrets secrets) {
    this.secrets = secrets;
  }

  @Override
  public Optional<String> value(String secretName, String key) {
    Optional<String> value = secrets.value(secretName, key);
    if (!key.equals("username")) {
      value.map(String::strip).filter(text -> !text.isEmpty()).ifPresent(handedOut::add);
    }
    return value;
  }

  /** Whole words only: blanking a short password inside other words would spell it out. */
  String redact(String message) {
    for (String secret : handedOut) {
      message =
          message.replaceAll(
              "(?<![\\p{Alnum}])" + Pattern.quote(secret) + "(?![\\p{Alnum}])", "***");
    }
    return TOKEN.matcher(message).replaceAll("***");
  }
}
