package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.support.storage.FileStore;
import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns schema and table names into folder names. */
final class FolderNames {
  /** The longest name that most file systems allow. */
  private static final int MAX_BYTES = 255;

  /**
   * Characters with a special meaning in a file system, a URL or a reader's wildcards. Readers skip
   * folders that start with _ or a dot, SMB drops a final dot or space, and = turns a folder name
   * into a column.
   */
  private static final Pattern UNSAFE =
      Pattern.compile("[\\p{Cntrl}/\\\\:*?\"<>|%=#~\\[\\]{}]|\\A[_. ]|[. ]\\z");

  private FolderNames() {}

  /** A table's folder, with a final slash. Different tables never get the same folder. */
  static String of(TableName table) {
    return ofSchema(table.schema()) + safe(table.name()) + "/";
  }

  static String ofSchema(String schema) {
    return safe(schema) + "/";
  }

  /** The ledger's folder, with a final slash. It starts with _, which no schema's folder does. */
  static String ofLedger(String ledgerSchema) {
    return "_" + safe(ledgerSchema) + "/";
  }

  /** Some stores ignore letter case and how accents are encoded, so the ledger ignores them too. */
  static TableName canonical(TableName table) {
    return new TableName(folded(table.schema()), folded(table.name()));
  }

  /** Lists the folders whose names start with a prefix, without that prefix. */
  static Stream<String> listed(FileStore store, String prefix) {
    return store.list(prefix).stream()
        .map(file -> file.name().substring(prefix.length()))
        .filter(rest -> rest.contains("/"))
        .map(rest -> rest.substring(0, rest.indexOf('/')))
        .distinct();
  }

  private static String folded(String name) {
    return Normalizer.normalize(name, Normalizer.Form.NFC)
        .toUpperCase(Locale.ROOT)
        .toLowerCase(Locale.ROOT);
  }

  private static String safe(String name) {
    String safe =
        UNSAFE.matcher(name).replaceAll(sign -> "~%02X".formatted((byte) sign.group().charAt(0)));
    if (safe.isEmpty() || safe.getBytes(UTF_8).length > MAX_BYTES) {
      throw new MigrationException(
          Reason.InvalidSpec,
          "a folder's name must take 1 to %d bytes. Choose another target.schema or targetName."
              .formatted(MAX_BYTES));
    }
    return safe;
  }
}
