package io.tableferry.worker.cli;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.tableferry.api.Auth;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.api.ConnectionType.Trait;
import io.tableferry.contract.Migration;
import io.tableferry.worker.spi.Secrets;
import java.io.Console;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the logins that no Secret gives: in the environment, or else by asking the user. */
final class Logins {
  private static final List<String> KEYS = List.of("username", "password");

  private final Map<String, String> environment;
  private final Prompt prompt;

  /** The answers so far, by URL, Secret and key, so that no question is asked twice. */
  private final Map<List<String>, Optional<String>> answers = new HashMap<>();

  /** Asks the user a question. The answer is empty if there is nobody to ask. */
  interface Prompt {
    Optional<String> ask(String question, boolean hidden);
  }

  Logins(Map<String, String> environment, Prompt prompt) {
    this.environment = environment;
    this.prompt = prompt;
  }

  // Java 22 to 24 give a Console without a terminal too, and isTerminal() is not in Java 17. There
  // the answer is read from standard input, and is empty at its end.
  @SuppressWarnings("SystemConsoleNull")
  static Optional<String> askOnTerminal(String question, boolean hidden) {
    Console console = System.console();
    if (console == null) {
      return Optional.empty();
    }
    return hidden
        ? Optional.ofNullable(console.readPassword("%s", question)).map(String::new)
        : Optional.ofNullable(console.readLine("%s", question));
  }

  /** Whether the connection logs in with a username and a password. */
  static boolean appliesTo(ConnectionSpec connection) {
    return connection.credential() == Auth.Secret && !connection.type().has(Trait.Files);
  }

  /**
   * Returns the given Secrets, with the missing usernames and passwords added.
   *
   * @param hasFiles whether the command reads manifests, where the user could add a Secret
   */
  Secrets complete(Migration migration, Secrets given, boolean hasFiles) {
    Map<List<String>, String> added = new HashMap<>();
    SetMultimap<String, String> origins = LinkedHashMultimap.create();
    for (ConnectionSpec connection : migration.connections()) {
      String secret = connection.secretName();
      if (secret == null || !appliesTo(connection)) {
        continue;
      }
      for (String key : KEYS) {
        if (given.value(secret, key).isPresent()) {
          origins.put(secret, hasFiles ? given.loginOrigin(connection) : "the URL");
          continue;
        } else if (added.containsKey(List.of(secret, key))) {
          continue;
        }
        Optional<String> variable = variableThatIsSet(migration, secret, key);
        Optional<String> value =
            variable.map(environment::get).or(() -> ask(connection, secret, key));
        if (value.isPresent()) {
          added.put(List.of(secret, key), value.get());
          origins.put(secret, variable.orElse("the prompt"));
        } else if (!hasFiles) {
          throw Manifests.invalid(
              "Connection %s has no %s. Set %s, or run the command on a terminal, where it asks."
                  .formatted(connection.name(), key, variable(connection, key)));
        } else if (KEYS.stream().allMatch(other -> given.value(secret, other).isEmpty())) {
          throw Manifests.invalid(
              "TableMigration %s needs Secret %s in namespace %s, or another login for connection %s. Set %s and %s, or run the command on a terminal, or add the Secret's file with -f."
                  .formatted(
                      migration.name(),
                      secret,
                      migration.namespace(),
                      connection.name(),
                      variable(connection, "username"),
                      variable(connection, "password")));
        }
      }
    }
    return new Secrets() {
      @Override
      public Optional<String> value(String name, String key) {
        return given.value(name, key).or(() -> Optional.ofNullable(added.get(List.of(name, key))));
      }

      @Override
      public String loginOrigin(ConnectionSpec connection) {
        String secret = connection.secretName();
        return secret != null && origins.containsKey(secret)
            ? String.join(" and ", origins.get(secret))
            : given.loginOrigin(connection);
      }
    };
  }

  /** Connections that name the same Secret have the same login, so any of them may give it. */
  private Optional<String> variableThatIsSet(Migration migration, String secret, String key) {
    List<String> variables =
        migration.connections().stream()
            .filter(connection -> secret.equals(connection.secretName()))
            .map(connection -> variable(connection, key))
            .filter(environment::containsKey)
            .toList();
    Set<String> values = variables.stream().map(environment::get).collect(Collectors.toSet());
    if (values.size() > 1) {
      throw Manifests.invalid(
          "%s differ, but their connections both name Secret %s. Give each connection its own secretName."
              .formatted(String.join(" and ", variables), secret));
    }
    return variables.stream().findFirst();
  }

  private Optional<String> ask(ConnectionSpec connection, String secret, String key) {
    boolean hidden = key.equals("password");
    String question =
        "%s for connection %s (%s): "
            .formatted(hidden ? "Password" : "Username", connection.name(), connection.url());
    return answers.computeIfAbsent(
        List.of(connection.url(), secret, key), unused -> prompt.ask(question, hidden));
  }

  private static String variable(ConnectionSpec connection, String key) {
    return ("TABLEFERRY_" + connection.name().replace('-', '_') + "_" + key)
        .toUpperCase(Locale.ROOT);
  }
}
