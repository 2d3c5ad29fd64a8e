package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Range;
import io.tableferry.api.Loss;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.IdentityColumn;
import io.tableferry.worker.model.Index;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.ColumnType;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.Sequence;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.SourceDefinitions.Omission;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Follows a table's keys, indexes and counters to its columns in the target. */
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
    // Making the clustered index later would rebuild the others.
    draft.definition.indexes().stream()
        .sorted(Comparator.comparing(index -> !index.clustered()))
        .forEach(index -> plan(draft, index));
    draft.sourceCounters.stream()
        .filter(SequenceReader.Use::identity)
        .forEach(use -> plan(draft, use));
  }

  private void plan(TableDefinitionBuilder draft, Index index) {
    if (!index.columns().stream().allMatch(draft::copies)) {
      draft.omit("keys and indexes on omitted columns", index.name());
      return;
    }
    // PostgreSQL lets an index name a column twice.
    Map<String, Index.Part> parts = new LinkedHashMap<>();
    index
        .parts()
        .forEach(
            part ->
                parts.putIfAbsent(
                    part.column(),
                    new Index.Part(draft.pair(part.column()).target().name(), part.descending())));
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
                .allMatch(pair -> pair.source().declaration().equals(pair.target().declaration()));
    Optional<Index> fitted =
        keys.fit(wanted, pairs.stream().map(ColumnMapping.Pair::target).toList(), proven);
    if (fitted.isEmpty()) {
      draft.omit("keys and indexes on types too large for the target's", index.name());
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
    draft.indexes.add(
        fitted
            .get()
            .named(
                names.give(
                    draft,
                    fitted.get().constraint() ? KeyBuilder.Named.Key : KeyBuilder.Named.PlainIndex,
                    name)));
  }

  /** A column that cannot have an identity may still get its source's sequence as a default. */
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
        || !keys.canCount(column, draft.counters.size())) {
      draft.omit(DISCONTINUED, use.column());
      return;
    }
    String name =
        !keys.sharesSchemaNames(KeyBuilder.Named.Sequence)
            ? ""
            : names.give(
                draft,
                KeyBuilder.Named.Sequence,
                sequence.nameless()
                    ? draft.target().name() + "_" + column.name() + "_seq"
                    : sequence.name().name());
    draft.counters.add(
        new IdentityColumn(
            name,
            column.name(),
            next,
            sequence.step(),
            use.kind() == SequenceReader.Kind.IdentityAlways));
    draft.carry(Omission.DEFAULTS, use.column());
  }

  private static boolean holds(ColumnType type, BigInteger value) {
    ColumnType.Kind kind = type.kind();
    if (value.bitLength() >= Long.SIZE) {
      return false;
    } else if (kind == ColumnType.Kind.DECIMAL) {
      return type.scale() == 0
          && (!type.bounded() || value.abs().toString().length() <= type.length());
    } else if (kind == ColumnType.Kind.TINYINT) {
      return Range.closed(0L, 255L).contains(value.longValue());
    }
    int bits =
        kind == ColumnType.Kind.SMALLINT
            ? Short.SIZE
            : kind == ColumnType.Kind.INTEGER ? Integer.SIZE : Long.SIZE;
    return type.family() == ColumnType.Family.INTEGER && value.bitLength() < bits;
  }
}
