package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What went wrong, for a person to read.
 *
 * @param message one line: the table or connection, the cause and the next step. It never holds a
 *     credential or a value from a row.
 */
public record Failure(
    @JsonPropertyDescription("The cause, as a name that scripts may compare.") Reason reason,
    @JsonPropertyDescription("The cause and the next step, as a readable message.")
        String message) {

  private static final int MAX_SUMMARIZED = 8;
  private static final int MAX_SUMMARY_LENGTH = 3200;

  /** Several failures as one of limited length, with the reason of the first. */
  public static Failure summary(List<Failure> failures) {
    if (failures.size() == 1) {
      return failures.get(0);
    }
    int shown = Math.min(failures.size(), MAX_SUMMARIZED);
    String rest =
        failures.size() > shown
            ? " And %d more, which the workers' logs list.".formatted(failures.size() - shown)
            : "";
    return new Failure(
        failures.get(0).reason(),
        failures.stream()
            .limit(shown)
            .map(failure -> failure.cutTo(MAX_SUMMARY_LENGTH / shown).message())
            .collect(Collectors.joining(" ", "", rest)));
  }

  /** The same failure, with a message of at most about this many characters. */
  public Failure cutTo(int characters) {
    return message.codePointCount(0, message.length()) <= characters
        ? this
        : new Failure(
            reason, message.substring(0, message.offsetByCodePoints(0, characters)) + "...");
  }

  /** The failure as one line of output: the reason, then the message. */
  public String describe() {
    return reason + ": " + message;
  }
}
