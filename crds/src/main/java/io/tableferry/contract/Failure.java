package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;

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

  /** The failure as one line of output: the reason, then the message. */
  public String describe() {
    return reason + ": " + message;
  }
}
