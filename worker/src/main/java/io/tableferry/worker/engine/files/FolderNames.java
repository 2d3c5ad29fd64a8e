package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import java.text.Normalizer;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;

/** The names of schemas and tables as folders. */
final class FolderNames {
  /** What most file systems allow in a name. */
  private static final int MAX_BYTES = 255;

  /**
   * What a file system, a URL or a reader's wildcards give a meaning to. Readers skip folders that
   * start with _ or a dot, SMB drops a last dot or space, and = makes a folder a column.
   */
  private static final Pattern UNSAFE =
      Pattern.compile("[\\p{Cntrl}/\\\\:*?\"<>|%=#~\\[\\]{}]|\\A[_. ]|[. ]\\z");

  private FolderNames() {}

  /** Ends in a slash. No two names share a folder. */
  static String of(TableName table) {
    return ofSchema(table.schema()) + safe(table.name()) + "/";
  }

  static String ofSchema(String schema) {
    return safe(schema) + "/";
  }

  /** Ends in a slash. No schema's folder starts as it does. */
  static String ofLedger(String ledgerSchema) {
    return "_" + safe(ledgerSchema) + "/";
  }

  /** Some stores ignore letter case and how accents are encoded, so the ledger does. */
  static TableName canonical(TableName table) {
    return new TableName(folded(table.schema()), folded(table.name()));
  }

  private static String folded(String name) {
    return Normalizer.normalize(name, Normalizer.Form.NFC)
        .toUpperCase(Locale.ROOT)
        .toLowerCase(Locale.ROOT);
  }

  private static String safe(String name) {
    String safe =
        UNSAFE
            .matcher(name)
            .replaceAll(
                sign ->
                    "~"
                        + HexFormat.of()
                            .withUpperCase()
                            .toHexDigits((byte) sign.group().charAt(0)));
    if (safe.isEmpty() || safe.getBytes(UTF_8).length > MAX_BYTES) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "a folder's name must take 1 to "
              + MAX_BYTES
              + " bytes. Choose another target.schema or targetName.");
    }
    return safe;
  }
}
