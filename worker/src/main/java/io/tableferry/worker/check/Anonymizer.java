package io.tableferry.worker.check;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.tableferry.api.ConnectionSpec;
import io.tableferry.contract.Migration;
import io.tableferry.worker.spi.Secrets;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes messages fit for a public bug report. The redactor has already removed their secrets. */
final class Anonymizer {
  private static final Pattern CODE =
      Pattern.compile("\\b(?:error|SQLCODE)[ =]+-?\\d+\\b|\\bSQLSTATE[ =]+[0-9A-Z]{5}\\b");

  /** URLs, paths, addresses, host names, and whatever a server quotes, such as its own name. */
  private static final Pattern PLACE =
      Pattern.compile(
          "\\w+://\\S+|(?<![\\w.])/\\S+|\\S+@\\S+|(?:[\\w-]+\\.){2,}[\\w-]+|(?:\\p{XDigit}*:){2,}\\p{XDigit}+"
              + "|(?<!\\w)'[^']*'|\"[^\"]*\"|\\[[^\\]]*]");

  private static final Splitter URL_PARTS =
      Splitter.on(CharMatcher.anyOf(":/;=?&,.@\\[]{}")).omitEmptyStrings();

  private final Pattern names;

  Anonymizer(Migration migration, Secrets secrets) {
    names =
        Pattern.compile(
            migration.connections().stream()
                .flatMap(connection -> namesIn(connection, secrets))
                .filter(name -> !name.isBlank())
                .sorted(comparingInt(String::length).reversed())
                .map(Pattern::quote)
                .collect(joining("|", "(?<![\\w-])(?:", ")(?![\\w-])")),
            Pattern.CASE_INSENSITIVE);
  }

  private static Stream<String> namesIn(ConnectionSpec connection, Secrets secrets) {
    return Stream.concat(
        URL_PARTS.splitToStream(connection.url()),
        Stream.of(
                "connection " + connection.name(),
                "Secret " + connection.secretName(),
                secrets.loginOrigin(connection),
                connection.clientId(),
                connection.tenantId(),
                secrets.find(connection, "username").orElse(null))
            .filter(Objects::nonNull));
  }

  /** For a message about the scratch schema, which cannot name a user's table, column or row. */
  String withoutPlaces(String message) {
    return names.matcher(PLACE.matcher(message).replaceAll("***")).replaceAll("***");
  }

  /** For any other message. No list of names could be complete, so only error codes are kept. */
  static String codesIn(String message) {
    return CODE.matcher(message)
        .results()
        .map(MatchResult::group)
        .distinct()
        .collect(joining(", "));
  }
}
