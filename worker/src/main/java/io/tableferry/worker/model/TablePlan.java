package io.tableferry.worker.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Verify;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How one table is copied. The ledger stores it as JSON.
 *
 * @param merging set if the target table is already there
 * @param creation set if it is not
 * @param nonce random; tells this copy's staged files from those of any other ledger
 * @param loading set if the target is a warehouse
 * @param following set under sync
 * @param occurrence set under a schedule
 */
public record TablePlan(
    ReadSpec reading,
    ColumnMapping mapping,
    TableName target,
    @Nullable MergeSpec merging,
    @Nullable CreateSpec creation,
    Verify verify,
    String nonce,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable LoadSpec loading,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Transform transform,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable CdcSpec following,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ScheduledRun occurrence) {
  private static final String AGAIN = "again-";

  /** A plan that its target has yet to complete. */
  public TablePlan(
      ReadSpec reading,
      ColumnMapping mapping,
      TableName target,
      @Nullable MergeSpec merging,
      @Nullable CreateSpec creation,
      Verify verify,
      String nonce) {
    this(reading, mapping, target, merging, creation, verify, nonce, null, null, null, null);
  }

  public TablePlan loadedBy(LoadSpec other) {
    return new TablePlan(
        reading,
        mapping,
        target,
        merging,
        creation,
        verify,
        nonce,
        other,
        transform,
        following,
        occurrence);
  }

  public TablePlan transformedBy(Transform other) {
    return new TablePlan(
        reading,
        mapping,
        target,
        merging,
        creation,
        verify,
        nonce,
        loading,
        other,
        following,
        occurrence);
  }

  public TablePlan followed(CdcSpec other) {
    return new TablePlan(
        reading,
        mapping,
        target,
        merging,
        creation,
        verify,
        nonce,
        loading,
        transform,
        other,
        occurrence);
  }

  public TablePlan at(@Nullable ScheduledRun other) {
    return new TablePlan(
        reading, mapping, target, merging, creation, verify, nonce, loading, transform, following,
        other);
  }

  /** For a warehouse, whose older plans do not say. */
  public LoadSpec loadingOrDefault() {
    return requireNonNullElse(loading, LoadSpec.UNSTATED);
  }

  /** The columns of the table that readers see. Those of the mapping are staged and verified. */
  public ColumnMapping published() {
    return transform == null ? mapping : transform.result();
  }

  public TableName source() {
    return reading.relation().name();
  }

  public Partitions partitions() {
    return reading.partitions();
  }

  public List<Column> targetColumns() {
    return mapping.targetColumns();
  }

  /** Those that the table gets, if it is created. */
  public List<ForeignKey> foreignKeys() {
    return creation == null ? List.of() : creation.foreignKeys();
  }

  public TablePlan creating(ColumnMapping otherMapping, CreateSpec otherCreation) {
    return new TablePlan(
        reading,
        otherMapping,
        target,
        merging,
        otherCreation,
        verify,
        nonce,
        loading,
        transform,
        following,
        occurrence);
  }

  public boolean intoLiveTable() {
    return merging != null;
  }

  /** Whether the table ends up with this copy's rows and no others. */
  public boolean mirrorsSource() {
    return merging == null || merging.mirrorsSource();
  }

  /** Whether the work table takes the place of a live table, which is then dropped. */
  public boolean swaps() {
    return merging != null && merging.swaps();
  }

  /** Whether the work table itself becomes the table that readers see. */
  public boolean renamesWorkTable() {
    return merging == null || merging.swaps();
  }

  /** Whether partitions copied under this plan serve the other one, however that one is cut. */
  public boolean serves(TablePlan other) {
    return reading.serves(other.reading)
        && mapping.equals(other.mapping)
        && target.equals(other.target)
        && Objects.equals(merging, other.merging)
        && (creation == null ? other.creation == null : creation.serves(other.creation))
        && verify == other.verify
        && loadingOrDefault().serves(other.loadingOrDefault())
        && Objects.equals(transform, other.transform)
        && (following == null
            ? other.following == null
            : other.following != null
                && following.key().equals(other.following.key())
                && following.reload().equals(other.following.reload()));
  }

  /** As one partition, under a name that no table has unless it is live. */
  public TablePlan rehearsedInto(TableName name) {
    return new TablePlan(
        reading.whole(),
        mapping,
        name,
        merging,
        creation,
        verify,
        nonce,
        loading,
        transform,
        following,
        occurrence);
  }

  /** The same table as one partition. */
  public TablePlan whole() {
    return whole(nonce);
  }

  /** The plan for reading the table again. Its nonce says whose place it takes. */
  TablePlan again() {
    return whole(AGAIN + nonce);
  }

  public boolean readsAgain() {
    return nonce.startsWith(AGAIN);
  }

  private TablePlan whole(String withNonce) {
    return new TablePlan(
        reading.whole(),
        mapping,
        target,
        merging,
        creation,
        verify,
        withNonce,
        loading,
        transform,
        following,
        occurrence);
  }
}
