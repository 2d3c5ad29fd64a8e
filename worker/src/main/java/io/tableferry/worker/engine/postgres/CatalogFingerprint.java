package io.tableferry.worker.engine.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import io.tableferry.worker.model.TableName;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A summary of a table's catalog entries, stored as JSON in {@code StartOffset.capture}. Some DDL
 * changes rows without writing the changes to the WAL, and comparing fingerprints detects it.
 * Ledgers store the names of the components, so they must not be renamed.
 *
 * @param publication the publication's {@link PostgresPublication.State#version}
 * @param lineage a digest of {@link CatalogTable#lineage}
 * @param membership a digest of each heap's {@link CatalogTable.Heap#membership}; {@code files} and
 *     {@code toast} are the same for its relfilenode and TOAST table
 * @param columns by name, each captured column's attnum, a dot, and its version
 * @param lastLabel the highest OID among the labels of the captured columns' enums. {@link
 *     #withLabelsOf} raises it when a change first uses a newer label.
 * @param spelling a digest of the captured columns' {@link CatalogTable.Attribute#typeParts}, up to
 *     that label
 * @param partitions null unless new partitions are published automatically. The digests leave out
 *     the partitions that it tracks.
 */
record CatalogFingerprint(
    String publication,
    String lineage,
    String membership,
    String files,
    String toast,
    Map<String, String> columns,
    long lastLabel,
    String spelling,
    @Nullable PublishedPartitions partitions) {
  static CatalogFingerprint of(
      PostgresPublication.State publication, CatalogTable table, Predicate<String> captured) {
    return of(
        publication,
        table,
        captured,
        typeParts(table, captured).mapToLong(CatalogFingerprint::oid).max().orElse(0),
        PublishedPartitions.of(table));
  }

  private static CatalogFingerprint of(
      PostgresPublication.State publication,
      CatalogTable whole,
      Predicate<String> captured,
      long lastLabel,
      @Nullable PublishedPartitions partitions) {
    CatalogTable table = partitions == null ? whole : partitions.withoutTracked(whole);
    Map<String, String> columns = new TreeMap<>();
    table.attributes().stream()
        .filter(column -> captured.test(column.name()))
        .forEach(column -> columns.put(column.name(), column.number() + "." + column.version()));
    return new CatalogFingerprint(
        publication.version(),
        digest(table.lineage()),
        digest(table, CatalogTable.Heap::membership),
        digest(table, CatalogTable.Heap::file),
        digest(table, heap -> heap.toast() == 0 ? heap.file() : heap.toast()),
        columns,
        lastLabel,
        digest(
            typeParts(table, captured)
                .filter(part -> oid(part) <= lastLabel)
                .sorted()
                .toList()
                .toString()),
        partitions);
  }

  /**
   * Returns this fingerprint with the enum labels that were added since it was taken. Nothing else
   * is refreshed: the catalog is read by two queries, and only one might have seen an ALTER TABLE.
   */
  CatalogFingerprint withLabelsOf(PostgresPublication.State publicationNow, CatalogTable table) {
    CatalogFingerprint now = of(publicationNow, table, columns::containsKey);
    return now.columns.size() < columns.size()
        ? this
        : new CatalogFingerprint(
            publication,
            lineage,
            membership,
            files,
            toast,
            columns,
            now.lastLabel,
            now.spelling,
            partitions);
  }

  /** This fingerprint, with each new partition for which CDC is known to send every row. */
  CatalogFingerprint withPartitionsOf(
      CatalogTable table, Function<CatalogTable.Heap, OptionalLong> emptySince) {
    return partitions == null
        ? this
        : new CatalogFingerprint(
            publication,
            lineage,
            membership,
            files,
            toast,
            columns,
            lastLabel,
            spelling,
            partitions.with(table, emptySince));
  }

  private static Stream<String> typeParts(CatalogTable table, Predicate<String> captured) {
    return table.attributes().stream()
        .filter(column -> captured.test(column.name()))
        .flatMap(column -> column.typeParts().stream());
  }

  private static long oid(String typePart) {
    return Long.parseLong(typePart, 0, typePart.indexOf(' '), 10);
  }

  private static String digest(CatalogTable table, Function<CatalogTable.Heap, Long> part) {
    return digest(table.heaps().stream().map(part).toList().toString());
  }

  private static String digest(String text) {
    return Hashing.farmHashFingerprint64().hashString(text, UTF_8).toString();
  }

  /** Why rows may have changed without a change event since this fingerprint; empty if none has. */
  Optional<String> gap(PostgresPublication.State publicationNow, CatalogTable table) {
    CatalogFingerprint now = of(publicationNow, table, columns::containsKey, lastLabel, partitions);
    Optional<TableName> keyless =
        table.heaps().stream()
            .filter(heap -> heap.identity().isEmpty() && !heap.published())
            .map(CatalogTable.Heap::name)
            .findFirst();
    if (keyless.isPresent() && !now.membership.equals(membership)) {
      return Optional.of(
          "%s has lost its primary key or replica identity, and so had to leave the publication."
              .formatted(keyless.get()));
    } else if (!now.publication.equals(publication)) {
      return Optional.of("the publication was altered or recreated, or this is another server.");
    } else if (!now.lineage.equals(lineage)) {
      return Optional.of("the table was recreated, or a partition was added or removed.");
    } else if (!now.membership.equals(membership)) {
      return Optional.of(
          "the table has left its publication, as it must while it has no key, or was given a row filter or a column list there.");
    }
    Optional<String> inPartitions = partitions == null ? Optional.empty() : partitions.gap(table);
    if (inPartitions.isPresent()) {
      return inPartitions;
    }
    for (Map.Entry<String, String> column : now.columns.entrySet()) {
      String before = requireNonNull(columns.get(column.getKey()));
      if (!column.getValue().startsWith(before.substring(0, before.indexOf('.') + 1))) {
        return Optional.of("another column has taken the name %s.".formatted(column.getKey()));
      } else if (!column.getValue().equals(before)
          && !now.files.equals(files)
          && !now.toast.equals(toast)) {
        // An altered column alone, or a rewrite alone, changes no value. ALTER COLUMN ... TYPE ...
        // USING does both.
        return Optional.of(
            "column %s was altered and the table rewritten, which can change values without logging them."
                .formatted(column.getKey()));
      }
    }
    for (CatalogTable.Attribute column : table.attributes()) {
      if (column.labels() == EnumLabels.DEEP
          && columns.containsKey(column.name())
          && column.typeParts().stream().anyMatch(part -> oid(part) > lastLabel)) {
        return Optional.of(
            "an enum inside column %s has a new label, which may have been renamed since it was written to rows."
                .formatted(column.name()));
      }
    }
    // A dropped column also changes the digest, but is reported elsewhere, as a schema change.
    return now.spelling.equals(spelling) || now.columns.size() < columns.size()
        ? Optional.empty()
        : Optional.of(
            "a label of one of the table's enums was renamed, or one of its composite types was altered.");
  }
}
