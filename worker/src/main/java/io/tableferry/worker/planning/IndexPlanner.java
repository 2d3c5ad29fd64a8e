package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Range;
import io.tableferry.api.Loss;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.Compression;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.KeyBuilder.Named;
import io.tableferry.worker.spi.Sequence;
import io.tableferry.worker.spi.SequenceReader;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plans a new table's keys, indexes and identity columns from those of its source. */
final class IndexPlanner {
  static final String DISCONTINUED = "identities that the target's column cannot continue";

  private final KeyBuilder keys;
  private final ObjectNames names;
  private final boolean sameEngine;

  IndexPlanner(KeyBuilder keys, ObjectNames names, boolean sameEngine) {
    this.keys = keys;
    this.names = names;
    this.sameEngine = sameEngine;
  }

  void plan(TableDefinitionBuilder draft) {
    if (sameEngine) {
      draft.tableCompression = draft.definition.compression().table();
    } else if (!draft.definition.compression().equals(Compression.NONE)) {
      draft.omit("compression", "");
    }
    // The clustered index comes first, since creating it later would rebuild the others.
    draft.definition.indexes().stream()
        .sorted(Comparator.comparing(index -> !index.clustered()))
        .forEach(index -> plan(draft, index));
    draft.sourceSequences.stream()
        .filter(SequenceReader.Use::identity)
        .forEach(use -> plan(draft, use));
  }

  private void plan(TableDefinitionBuilder draft, Index index) {
    if (!index.columns().stream().allMatch(draft::copies)) {
      draft.omit(index, "on omitted columns");
      return;
    }
    // PostgreSQL lets an index name a column twice.
    Map<String, Index.Part> parts = new LinkedHashMap<>();
    for (Index.Part part : index.parts()) {
      String name = draft.pair(part.column()).target().name();
      parts.putIfAbsent(part.column(), new Index.Part(name, part.descending()));
    }
    List<ColumnMapping.Pair> pairs = parts.keySet().stream().map(draft::pair).toList();
    boolean nullable = pairs.stream().anyMatch(pair -> pair.target().nullable());
    boolean madeNull = pairs.stream().anyMatch(pair -> pair.allowed().contains(Loss.ToNull));
    boolean kept = index.columns().stream().allMatch(draft::keeps);

    Index.Kind kind =
        !kept
            ? Index.Kind.Plain
            : index.kind() == Index.Kind.PrimaryKey && nullable
                ? Index.Kind.UniqueKey
                : index.kind();
    Index wanted =
        new Index(
            index.name(),
            kind,
            List.copyOf(parts.values()),
            index.included().stream()
                .distinct()
                .filter(column -> draft.copies(column) && !parts.containsKey(column))
                .map(column -> draft.pair(column).target().name())
                .toList(),
            kind != Index.Kind.Plain && nullable && (index.nullsDistinct() || madeNull),
            index.clustered());
    boolean proven =
        sameEngine
            && kept
            && pairs.stream()
                .allMatch(
                    pair ->
                        pair.source().declaration().equals(pair.target().declaration())
                            || draft.userTypes.enumOf(pair.source().name()).isPresent());
    Optional<Index> fitted =
        keys.fit(wanted, pairs.stream().map(ColumnMapping.Pair::target).toList(), proven);
    if (fitted.isEmpty()) {
      draft.omit(index, "on types too large for the target's");
      return;
    }
    if (fitted.get().included().size() < wanted.included().size()) {
      draft.omit("included columns of indexes", index.name());
    }
    if (kind != index.kind()) {
      draft.omit(
          kept
              ? "primary keys on columns that may become NULL, which are only unique"
              : "uniqueness of keys on columns with an expression",
          index.name());
    }
    String name = index.name().isEmpty() ? draft.target().name() + "_pkey" : index.name();
    Named what = fitted.get().constraint() ? Named.Key : Named.PlainIndex;
    String given = names.give(draft, what, name);
    draft.indexes.add(fitted.get().named(given));
    Compression.Level level = draft.definition.compression().indexes().get(index.name());
    if (sameEngine && level != null) {
      draft.indexCompression.put(given, level);
    }
  }

  /** Plans an identity. A column that cannot have one may still get a sequence as its default. */
  private void plan(TableDefinitionBuilder draft, SequenceReader.Use use) {
    if (!draft.copies(use.column())) {
      return;
    }
    Sequence sequence = use.sequence();
    BigInteger next = requireNonNullElse(sequence.next(), BigInteger.ONE);
    Column column = draft.pair(use.column()).target();
    if (!draft.keeps(use.column())
        || sequence.step() == 0
        || !holds(column.type(), next)
        || !keys.canBeIdentity(column, draft.identities.size())) {
      draft.omit(DISCONTINUED, use.column());
      return;
    }
    String wanted =
        sequence.nameless()
            ? draft.target().name() + "_" + column.name() + "_seq"
            : sequence.name().name();
    String name =
        keys.sharesSchemaNames(Named.Sequence) ? names.give(draft, Named.Sequence, wanted) : "";
    boolean always = use.kind() == SequenceReader.Kind.IdentityAlways;
    boolean serial = sameEngine && draft.omits(new Omission(Omission.DEFAULTS, use.column()));
    // The source's limits would defeat a wider targetType.
    boolean sameOptions =
        sameEngine
            && column.type().equals(draft.pair(use.column()).source().type())
            && sequence.range().nearest(next).equals(next);
    draft.identities.add(
        new IdentityColumn(
            name,
            column.name(),
            next,
            sequence.step(),
            always,
            serial ? Boolean.TRUE : null,
            sameOptions ? sequence.options() : null));
    draft.carry(Omission.DEFAULTS, use.column());
  }

  private static boolean holds(ColumnType type, BigInteger value) {
    return value.bitLength() < Long.SIZE
        && switch (type.kind()) {
          case DECIMAL ->
              type.scale() == 0
                  && (!type.bounded() || value.abs().toString().length() <= type.length());
          case TINYINT -> Range.closed(0L, 255L).contains(value.longValue());
          case SMALLINT -> value.bitLength() < Short.SIZE;
          case INTEGER -> value.bitLength() < Integer.SIZE;
          default -> type.family() == ColumnType.Family.INTEGER;
        };
  }
}
