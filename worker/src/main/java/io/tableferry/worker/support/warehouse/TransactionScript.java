package io.tableferry.worker.support.warehouse;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The statements of one transaction, sent as one request. The client cannot check results before
 * the commit, so the script has its own checks, and rolls back when one fails.
 */
public final class TransactionScript {
  /** The error number of a failed check. Its message must be kept, because it names the check. */
  public static final int CHECK_FAILED = 57003;

  private static final Pattern CHECK = Pattern.compile("check (\\d+) of a batch failed");

  private final List<String> statements = new ArrayList<>();
  private final List<Supplier<RuntimeException>> failures = new ArrayList<>();

  void add(String statement) {
    statements.add(statement);
  }

  void stopIf(String query, Supplier<RuntimeException> failure) {
    add(
        "IF EXISTS (%s) THROW %d, N'check %d of a batch failed', 1"
            .formatted(query, CHECK_FAILED, failures.size()));
    failures.add(failure);
  }

  List<String> statements() {
    return statements;
  }

  /** The failure of the check that raised this error. Empty if no check raised it. */
  Optional<RuntimeException> failedCheck(MigrationException error) {
    Matcher check = CHECK.matcher(error.failure().message());
    return error.reason() == Reason.TargetChanged && check.find()
        ? Optional.of(failures.get(Integer.parseInt(check.group(1))).get())
        : Optional.empty();
  }
}
