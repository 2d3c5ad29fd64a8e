package io.tableferry.contract;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;

/** The result of a dry run, or of a rehearsal with sampleRows. Neither publishes anything. */
public record Trial(
    @JsonPropertyDescription("The outcome in one line.") String summary,
    @JsonPropertyDescription("The start of the full report, which is in the plan Job's log.")
        String report) {

  private static final int MAX_REPORT_LENGTH = 16_000;

  public static Trial of(String summary, List<String> lines) {
    StringBuilder report = new StringBuilder();
    for (String line : lines) {
      if (report.length() + line.length() > MAX_REPORT_LENGTH) {
        report.append("The rest is in the plan Job's log.\n");
        break;
      }
      report.append(line).append('\n');
    }
    return new Trial(summary, report.toString());
  }
}
