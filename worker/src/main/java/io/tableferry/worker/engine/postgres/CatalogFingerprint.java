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
 * What a {@link Bookmark#capture} holds: enough of the catalog to tell, later, whether the table's
 * rows may have changed with no event. Ledgers store it.
 *
 * @param columns of those that are captured, by name: the number, a dot, and the version
 * @param lastLabel the highest OID of their enums' labels. Later ones are taken in by {@link
 *     #withLabelsOf} when a change first uses one.
 * @param partitions if the table takes in new ones. The digests leave out those that it watches.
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
        spelling(table, captured).mapToLong(CatalogFingerprint::oid).max().orElse(0),
        PublishedPartitions.of(table));
  }

  private static CatalogFingerprint of(
      PostgresPublication.State publication,
      CatalogTable whole,
      Predicate<String> captured,
      long lastLabel,
      @Nullable PublishedPartitions partitions) {
    CatalogTable table = partitions == null ? whole : partitions.rest(whole);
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
            spelling(table, captured)
                .filter(part -> oid(part) <= lastLabel)
                .sorted()
                .toList()
                .toString()),
        partitions);
  }

  /**
   * The same, with the labels that were added since. Nothing else is renewed, as an ALTER TABLE
   * between the catalog's two queries would then be seen by halves.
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

  /** The same, with those new partitions that are no gap. */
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

  private static Stream<String> spelling(CatalogTable table, Predicate<String> captured) {
    return table.attributes().stream()
        .filter(column -> captured.test(column.name()))
        .flatMap(column -> column.spelling().stream());
  }

  private static long oid(String spelt) {
    return Long.parseLong(spelt, 0, spelt.indexOf(' '), 10);
  }

  private static String digest(CatalogTable table, Function<CatalogTable.Heap, Long> part) {
    return digest(table.heaps().stream().map(part).toList().toString());
  }

  private static String digest(String text) {
    return Hashing.farmHashFingerprint64().hashString(text, UTF_8).toString();
  }

  /** Why the table may have changed unseen since this was taken, if so. */
  Optional<String> gap(PostgresPublication.State publicationNow, CatalogTable table) {
    CatalogFingerprint now = of(publicationNow, table, columns::containsKey, lastLabel, partitions);
    Optional<TableName> keyless =
        table.heaps().stream()
            .filter(heap -> heap.identity().isEmpty() && !heap.published())
            .map(CatalogTable.Heap::name)
            .findFirst();
    if (keyless.isPresent() && !now.membership.equals(membership)) {
      return Optional.of(
          keyless.get()
              + " has lost its primary key or replica identity, and so had to leave the publication");
    } else if (!now.publication.equals(publication)) {
      return Optional.of("its publication was altered or made anew, or this is another server");
    } else if (!now.lineage.equals(lineage)) {
      return Optional.of("the table was made anew, or a partition was added or removed");
    } else if (!now.membership.equals(membership)) {
      return Optional.of(
          "the table has left its publication, as it must while it has no key, or was given a row filter or a column list there");
    }
    Optional<String> inPartitions = partitions == null ? Optional.empty() : partitions.gap(table);
    if (inPartitions.isPresent()) {
      return inPartitions;
    }
    for (Map.Entry<String, String> column : now.columns.entrySet()) {
      String before = requireNonNull(columns.get(column.getKey()));
      if (!column.getValue().startsWith(before.substring(0, before.indexOf('.') + 1))) {
        return Optional.of("another column has taken the name " + column.getKey());
      } else if (!column.getValue().equals(before)
          && !now.files.equals(files)
          && !now.toast.equals(toast)) {
        // Either alone is harmless. ALTER COLUMN ... TYPE ... USING does both.
        return Optional.of(
            "column "
                + column.getKey()
                + " was altered and the table rewritten, which can change values without logging them");
      }
    }
    for (CatalogTable.Attribute column : table.attributes()) {
      if (column.labels() == EnumLabels.DEEP
          && columns.containsKey(column.name())
          && column.spelling().stream().anyMatch(part -> oid(part) > lastLabel)) {
        return Optional.of(
            "an enum inside column "
                + column.name()
                + " has a new label, which may have been renamed since rows got it");
      }
    }
    // A column that is gone is a change of schema, not a gap.
    return now.spelling.equals(spelling) || now.columns.size() < columns.size()
        ? Optional.empty()
        : Optional.of(
            "a label of one of its enums was renamed, or one of its composite types was altered");
  }
}
