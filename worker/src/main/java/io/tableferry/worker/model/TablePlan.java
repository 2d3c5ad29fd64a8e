package io.tableferry.worker.model;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import io.tableferry.api.Verify;
import io.tableferry.worker.rows.Column;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one table is copied. The ledger stores it as JSON.
 *
 * @param merging set if the target table already exists
 * @param creation set if the target table is to be created
 * @param loading set if the target is a warehouse
 * @param following set if the migration has a sync
 * @param occurrence set if the migration has a schedule
 * @param leftBehind what the table did not get when this copy or an earlier one created it; null if
 *     there is nothing
 */
public record TablePlan(
    ReadSpec reading,
    ColumnMapping mapping,
    TableName target,
    @Nullable MergeSpec merging,
    @Nullable CreateSpec creation,
    Verify verify,
    @JsonProperty("nonce") Id id,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable LoadSpec loading,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Transform transform,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable CdcSpec following,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ScheduledRun occurrence,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Omission> leftBehind) {

  /**
   * Identifies one copy among those of all ledgers. The ledger stores it as one string.
   *
   * @param random shared by a copy and its rereads
   * @param rereads how often the table has been read again, because it changed during the copy
   */
  public record Id(String random, int rereads) {
    private static final String REREAD = "again-";

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Id parse(String text) {
      return text.startsWith(REREAD)
          ? parse(text.substring(REREAD.length())).next()
          : new Id(text, 0);
    }

    Id next() {
      return new Id(random, rereads + 1);
    }

    @JsonValue
    String text() {
      return REREAD.repeat(rereads) + random;
    }
  }

  /** A new plan. Planning later adds how the rows get into the target table. */
  public static TablePlan of(
      ReadSpec reading, ColumnMapping mapping, TableName target, Verify verify) {
    Id id = new Id(UUID.randomUUID().toString(), 0);
    return new TablePlan(
        reading, mapping, target, null, null, verify, id, null, null, null, null, null);
  }

  public TablePlan with(Consumer<Builder> changes) {
    Builder builder = new Builder();
    changes.accept(builder);
    return new TablePlan(
        builder.reading,
        builder.mapping,
        builder.target,
        builder.merging,
        builder.creation,
        verify,
        builder.id,
        builder.loading,
        builder.transform,
        builder.following,
        builder.occurrence,
        builder.leftBehind);
  }

  /** The parts of a plan that planning fills in or changes. */
  public final class Builder {
    public ReadSpec reading = reading();
    public ColumnMapping mapping = mapping();
    public TableName target = target();
    public @Nullable MergeSpec merging = merging();
    public @Nullable CreateSpec creation = creation();
    public @Nullable LoadSpec loading = loading();
    public @Nullable Transform transform = transform();
    public @Nullable CdcSpec following = following();
    public @Nullable ScheduledRun occurrence = occurrence();
    public @Nullable List<Omission> leftBehind = leftBehind();
    private Id id = id();
  }

  public TablePlan loadedBy(LoadSpec method) {
    return with(plan -> plan.loading = method);
  }

  /** The same plan with only one partition. */
  public TablePlan whole() {
    return with(plan -> plan.reading = reading.whole());
  }

  /** The plan for reading the table again, as one partition. */
  TablePlan reread() {
    return whole().with(plan -> plan.id = id.next());
  }

  public boolean readsAgain() {
    return id.rereads() > 0;
  }

  /** A unique text that is part of the names of this copy's staged files and work tables. */
  public String nonce() {
    return id.text();
  }

  /** How a warehouse loads the table. It throws for any other kind of target. */
  public LoadSpec warehouseLoad() {
    return requireNonNull(loading);
  }

  /** The columns of the published table. With a transform, they differ from the staged columns. */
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

  /** The foreign keys that the table gets if it is created. */
  public List<ForeignKey> foreignKeys() {
    return creation == null ? List.of() : creation.foreignKeys();
  }

  /** The parts that the table gets if it is created. */
  public List<TablePart> parts() {
    return creation == null ? List.of() : creation.allParts();
  }

  /** The formulas of the work table. Their columns are verified, but not loaded. */
  public List<TablePart> formulas() {
    return creation == null ? List.of() : creation.partsOf(Rules.FORMULAS);
  }

  /** The parts that give columns their domains. An array of a domain is not among them. */
  public List<TablePart> domainColumns() {
    List<String> domains =
        creation == null
            ? List.of()
            : creation.partsOf(UserType.DOMAINS).stream().map(TablePart::name).toList();
    return parts().stream()
        .filter(part -> part.kind().equals(UserType.OF_COLUMNS) && domains.contains(part.text()))
        .toList();
  }

  /** The same plan with ordinary columns in place of computed ones, which are then left behind. */
  public TablePlan withoutFormulas(String why) {
    return without(formulas(), formula -> formula.omission(why));
  }

  /** The same plan with base types in place of domains, which are then left behind. */
  TablePlan withoutDomains() {
    return without(
        domainColumns(),
        part ->
            new Omission(
                UserType.DOMAIN_COLUMNS,
                "%s (%s) (the copied rows break a domain of this table)"
                    .formatted(part.name(), part.text())));
  }

  private TablePlan without(List<TablePart> gone, Function<TablePart, Omission> omission) {
    List<TablePart> others = parts().stream().filter(part -> !gone.contains(part)).toList();
    return with(
        plan -> {
          plan.creation = requireNonNull(creation).withParts(others);
          plan.leftBehind =
              Stream.concat(
                      Stream.ofNullable(leftBehind).flatMap(List::stream),
                      gone.stream().map(omission))
                  .toList();
        });
  }

  public boolean intoLiveTable() {
    return merging != null;
  }

  /** Whether the table ends up with exactly this copy's rows. */
  public boolean mirrorsSource() {
    return merging == null || merging.mirrorsSource();
  }

  /** Whether the work table replaces a live table, which is then dropped. */
  public boolean swaps() {
    return merging != null && merging.swaps();
  }

  /** Whether the work table itself becomes the published table. */
  public boolean renamesWorkTable() {
    return merging == null || merging.swaps();
  }

  /** A copy that was begun without parts keeps text where the other plan has an enum. */
  private boolean servesColumnsOf(TablePlan other) {
    if (creation == null || creation.parts() != null || other.creation == null) {
      return mapping.equals(other.mapping);
    }
    List<String> typed =
        other.creation.partsOf(UserType.OF_COLUMNS).stream().map(TablePart::name).toList();
    return mapping.withoutTypesOf(typed).equals(other.mapping.withoutTypesOf(typed));
  }

  private boolean servesCreationOf(TablePlan other) {
    if (creation == null) {
      return other.creation == null;
    }
    return creation.serves(other.creation)
        || (other.creation != null && creation.serves(other.withoutDomains().creation));
  }

  /** Whether a copy begun with this plan can resume with the other. Partitions may differ. */
  public boolean serves(TablePlan other) {
    return reading.serves(other.reading)
        && servesColumnsOf(other)
        && target.equals(other.target)
        && Objects.equals(merging, other.merging)
        && servesCreationOf(other)
        && verify == other.verify
        && (loading == null ? other.loading == null : loading.serves(other.loading))
        && Objects.equals(transform, other.transform)
        && (following == null
            ? other.following == null
            : other.following != null
                && following.key().equals(other.following.key())
                && following.reload().equals(other.following.reload()));
  }
}
