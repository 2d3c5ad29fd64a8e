package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a created table gets besides its columns. All names are the target's.
 *
 * @param counters the identity columns
 * @param compression null if nothing is compressed
 * @param parts in the order of their creation; null if there are none
 */
public record CreateSpec(
    List<Index> indexes,
    List<ForeignKey> foreignKeys,
    List<IdentityColumn> counters,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Compression compression,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<TablePart> parts) {
  public static final CreateSpec BARE = new CreateSpec(List.of(), List.of(), List.of(), null, null);

  /**
   * Whether a copy begun with this spec can resume with the other. The next values of identity
   * columns may differ, and so may the compression, which changes no row. A copy that was begun
   * without parts is finished without them. The partitioning may differ too, since a source may
   * gain a partition every day.
   */
  public boolean serves(@Nullable CreateSpec other) {
    return other != null
        && indexes.equals(other.indexes)
        && comparableKeys().equals(other.comparableKeys())
        && (parts == null
            || comparableParts().equals(other.comparableParts())
            || comparableParts().equals(other.withoutFormulas().comparableParts()))
        && other.counters.stream().map(IdentityColumn::column).allMatch(this::counts);
  }

  /** Earlier releases did not carry RESTRICT or SET DEFAULT. */
  private List<ForeignKey> comparableKeys() {
    return foreignKeys.stream().map(key -> key.restricting(null).withoutSetDefault()).toList();
  }

  /** An enum that the source has extended gets its new labels before each partition is copied. */
  private List<TablePart> comparableParts() {
    return unpartitioned().allParts().stream()
        .map(part -> part.kind().equals(UserType.ENUMS) ? part.as(part.name(), "") : part)
        .toList();
  }

  public List<TablePart> allParts() {
    return parts == null ? List.of() : parts;
  }

  CreateSpec withoutFormulas() {
    // Not null even if empty: that would stand for a copy that was planned without parts.
    List<TablePart> others =
        allParts().stream().filter(part -> !part.kind().equals(Rules.FORMULAS)).toList();
    return withParts(others);
  }

  public CreateSpec withParts(@Nullable List<TablePart> others) {
    return new CreateSpec(indexes, foreignKeys, counters, compression, others);
  }

  public CreateSpec unpartitioned() {
    List<TablePart> others =
        allParts().stream().filter(part -> !part.kind().equals(TablePartition.KIND)).toList();
    return withParts(others);
  }

  public List<TablePart> partsOf(String kind) {
    return allParts().stream().filter(part -> part.kind().equals(kind)).toList();
  }

  public Optional<Compression.Level> tableCompression() {
    return Optional.ofNullable(compression).map(Compression::table);
  }

  public Optional<Compression.Level> compressionOf(Index index) {
    return Optional.ofNullable(compression).map(all -> all.indexes().get(index.name()));
  }

  /** Whether the column is an identity column. */
  public boolean counts(String column) {
    return counters.stream().anyMatch(identity -> identity.column().equals(column));
  }
}
