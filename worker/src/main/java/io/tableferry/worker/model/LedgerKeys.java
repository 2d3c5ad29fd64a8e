package io.tableferry.worker.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.tableferry.api.ColumnSpec;
import io.tableferry.api.Names;
import io.tableferry.contract.Migration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hashes that identify tables and copies in a ledger. If a hash changed, every published table
 * would look new, so a test pins them. A new field must be left out when it has its default value.
 */
public final class LedgerKeys {
  private LedgerKeys() {}

  /** A target table's key. It is short enough to be part of a work table's name. */
  public static String ofTable(TableName canonicalTarget) {
    return hash(List.of(canonicalTarget.schema(), canonicalTarget.name())).substring(0, 16);
  }

  /**
   * A copy's identity: a hash of the migration's name, its runId, and the settings that choose the
   * data. {@link #at} adds a scheduled time. Without one, the hash is called the definition.
   */
  public static String ofCopy(
      Migration migration,
      String sourceDatabase,
      String tableKey,
      RowSelection rows,
      Map<String, ColumnSpec> columns,
      @Nullable String transform) {
    Map<String, String> fields = new TreeMap<>();
    fields.put("version", "1");
    fields.put("namespace", migration.namespace());
    fields.put("name", migration.name());
    fields.put("runId", migration.spec().runId());
    fields.put("sourceDatabase", sourceDatabase);
    fields.put("sourceSchema", rows.table().schema());
    fields.put("sourceTable", rows.table().name());
    fields.put("target", tableKey);
    fields.put("where", requireNonNullElse(rows.where(), "").strip());
    fields.put("query", requireNonNullElse(rows.relation().query(), "").strip());
    fields.put("transform", requireNonNullElse(transform, "").strip());
    Names names = migration.spec().target().naming();
    fields.put("names", names == Names.Keep ? "" : names.name());
    // Leave out allowed losses, or allowing one would make published tables look changed.
    columns.forEach(
        (name, column) -> {
          fields.put("omit " + name, column.omit() ? "true" : "");
          fields.put("targetName " + name, requireNonNullElse(column.targetName(), ""));
          fields.put("targetType " + name, requireNonNullElse(column.targetType(), ""));
          fields.put("expression " + name, requireNonNullElse(column.expression(), "").strip());
        });
    Optional.ofNullable(rows.relation().files())
        .ifPresent(files -> fields.putAll(files.definition()));
    if (rows.range() instanceof KeyRange range) {
      fields.put("rangeColumn", range.column().name());
      fields.put("lowerBound", requireNonNull(range.from()).stripTrailingZeros().toPlainString());
      fields.put("upperBound", requireNonNull(range.to()).stripTrailingZeros().toPlainString());
    }
    fields.values().removeIf(String::isEmpty);
    return hash(
        fields.entrySet().stream()
            .flatMap(field -> Stream.of(field.getKey(), field.getValue()))
            .toList());
  }

  /** Adds the scheduled time, if there is one, to an identity from {@link #ofCopy}. */
  public static String at(String definition, @Nullable String scheduledAt) {
    return scheduledAt == null ? definition : hash(List.of(definition, "scheduledAt", scheduledAt));
  }

  /** Returns 32 hex digits. */
  public static String hash(List<String> parts) {
    Hasher hasher = Hashing.sha256().newHasher();
    parts.forEach(part -> hasher.putInt(part.length()).putString(part, UTF_8));
    return hasher.hash().toString().substring(0, 32);
  }
}
