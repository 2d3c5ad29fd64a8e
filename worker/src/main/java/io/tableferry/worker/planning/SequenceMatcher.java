package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNullElse;

import io.tableferry.api.TableMigrationSpec;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.ColumnMapping;
import io.tableferry.worker.model.CreateSpec;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.NameMatcher;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.ColumnType.Family;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.KeyBuilder;
import io.tableferry.worker.spi.Sequence;
import io.tableferry.worker.spi.SequenceReader;
import io.tableferry.worker.spi.SequenceReader.Kind;
import io.tableferry.worker.spi.SequenceReader.Use;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.TargetSequences;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the target's sequences and identities with the source's, so that they can be advanced.
 * Planning only checks the pairs. A publish or a cut-over finds them again, so nothing is stored.
 * See docs/internals/publish-protocols.md#identities-and-sequences.
 */
public final class SequenceMatcher {
  private static final Set<Family> NUMBERS = Set.of(Family.INTEGER, Family.DECIMAL, Family.FLOAT);

  private final StepContext context;
  private final TableMigrationSpec spec;
  private final @Nullable SequenceReader source;
  private final TargetSequences target;
  private final TargetNames targetNames;

  /** Whether a table will be published under a canonical name. No sequence may take that name. */
  private final Predicate<TableName> awaitsTable;

  /** For the steps after planning, when the ledger has every table's copy. */
  public SequenceMatcher(StepContext context, TargetSequences target) {
    this(
        context,
        target,
        name ->
            context.target().ledger().history(LedgerKeys.ofTable(name)).stream()
                .anyMatch(TableCopy::unfinished));
  }

  SequenceMatcher(StepContext context, TargetSequences target, Predicate<TableName> awaitsTable) {
    this.awaitsTable = awaitsTable;
    this.context = context;
    this.spec = context.migration().spec();
    this.source =
        context.source().catalog().definitions().map(SourceDefinitions::sequences).orElse(null);
    this.target = target;
    this.targetNames = new TargetNames(context, new PlanFindings());
  }

  /** Returns a source table's sequences. A query has none, even if it is named after a table. */
  List<Use> inSource(TableName table, @Nullable String query) {
    return query == null && source != null ? source.of(table) : List.of();
  }

  /**
   * Returns the matches for a table's copied columns.
   *
   * @param table the target table, or the work table that becomes it
   */
  public List<SequenceMatch> ofTable(TablePlan plan, TableName table) {
    List<Use> inSource = inSource(plan.source(), plan.reading().relation().query());
    return plan.intoLiveTable()
        ? ofLiveTable(plan.mapping(), inSource, table)
        : ofNewTable(plan, inSource, inSource.isEmpty() ? List.of() : target.of(table));
  }

  List<SequenceMatch> ofLiveTable(ColumnMapping mapping, List<Use> inSource, TableName table) {
    List<Use> inTarget = target.of(table);
    List<SequenceMatch> matches = new ArrayList<>();
    for (ColumnMapping.Pair pair : mapping.columns()) {
      List<Use> from = ofColumn(inSource, pair.source().name());
      List<Use> to = ofColumn(inTarget, pair.target().name());
      to.forEach(use -> matches.addAll(ofUse(use, from, pair)));
      from.forEach(use -> namesakeBeside(use.sequence(), to).ifPresent(matches::add));
    }
    return matches;
  }

  /**
   * Returns the matches for a new table. {@code inTarget} lists the sequences that it has so far.
   */
  List<SequenceMatch> ofNewTable(TablePlan plan, List<Use> inSource, List<Use> inTarget) {
    CreateSpec creation = requireNonNullElse(plan.creation(), CreateSpec.BARE);
    List<SequenceMatch> matches = new ArrayList<>();
    for (ColumnMapping.Pair pair : plan.mapping().columns()) {
      List<Use> from = ofColumn(inSource, pair.source().name());
      List<Use> to = ofColumn(inTarget, pair.target().name());
      if (!to.isEmpty()) {
        to.forEach(use -> matches.addAll(ofUse(use, from, pair)));
      } else if (creation.counts(pair.target().name())) {
        from.forEach(
            use -> matches.add(SequenceMatch.withNewIdentity(plan.target(), use.sequence())));
      } else if (!plan.reading().relation().expressions().containsKey(pair.source().name())) {
        from.stream()
            .filter(use -> !use.sequence().nameless())
            .forEach(use -> forNewColumn(use, pair).ifPresent(matches::add));
      }
    }
    return matches;
  }

  private static List<Use> ofColumn(List<Use> uses, String column) {
    return uses.stream().filter(use -> use.column().equals(column)).toList();
  }

  /** Matches sequences through the column that uses them, even if their names differ. */
  private List<SequenceMatch> ofUse(Use use, List<Use> inSource, ColumnMapping.Pair pair) {
    Sequence sequence = use.sequence();
    List<Use> namesakes =
        inSource.stream().filter(other -> sameName(other.sequence(), sequence)).toList();
    List<Use> from = namesakes.isEmpty() ? inSource : namesakes;
    // Values from an expression or a cycling sequence do not show the sequence's next value.
    boolean byValues =
        NUMBERS.contains(pair.target().type().family())
            && (from.isEmpty() || (use.kind() != Kind.Expression && !sequence.range().cycles()));
    SequenceMatch match = SequenceMatch.of(sequence).numbering(use.column(), byValues);
    if (from.isEmpty()) {
      // SQL Server itself advances an identity past the values that are inserted.
      return byValues && !sequence.nameless() ? List.of(match) : List.of();
    }
    return from.stream().map(other -> match.following(other.sequence())).toList();
  }

  /**
   * Matches a target sequence by name alone: an application may use it without a column default.
   */
  private Optional<SequenceMatch> namesakeBeside(Sequence original, List<Use> inTarget) {
    if (original.nameless()
        || inTarget.stream().anyMatch(use -> sameName(original, use.sequence()))) {
      return Optional.empty();
    }
    return namesake(original)
        .filter(found -> !found.owned())
        .map(found -> SequenceMatch.of(found).following(original));
  }

  /** Matches a sequence that cannot become an identity, such as one that several tables share. */
  private Optional<SequenceMatch> forNewColumn(Use use, ColumnMapping.Pair pair) {
    Family family = pair.target().type().family();
    boolean carried =
        use.kind() == Kind.Expression
            ? context.migration().withinOneEngine()
                && pair.source().declaration().equals(pair.target().declaration())
            : NUMBERS.contains(family) || family == Family.TEXT;
    boolean byValues =
        NUMBERS.contains(family)
            && use.kind() != Kind.Expression
            && !use.sequence().range().cycles();
    return namesake(use.sequence())
        .map(found -> SequenceMatch.of(found).following(use.sequence()))
        .or(() -> toCreate(use.sequence()))
        .map(
            match ->
                match
                    .numbering(pair.target().name(), byValues)
                    .attached(carried ? use.expression() : List.of(), use.owner()));
  }

  /**
   * Returns the matches for sequences that no column owns, in the schemas that the spec names.
   *
   * @param notes receives the subject and the text of each note for the user
   */
  public List<SequenceMatch> ofSchemas(BiConsumer<Object, String> notes) {
    Map<String, List<TableSelector>> bySchema = new LinkedHashMap<>();
    List<TableSelector> selectors =
        spec.tables().stream()
            .filter(each -> each.query() == null && each.files() == null)
            .toList();
    List<String> schemas = selectors.isEmpty() ? List.of() : context.source().catalog().schemas();
    for (TableSelector selector : selectors) {
      TablePatterns.schemas(selector, schemas, context.source().catalog())
          .forEach(
              name -> bySchema.computeIfAbsent(name, first -> new ArrayList<>()).add(selector));
    }
    List<SequenceMatch> matches = new ArrayList<>();
    bySchema.forEach((schema, entries) -> matches.addAll(ofSchema(schema, entries, notes)));
    return matches;
  }

  private List<SequenceMatch> ofSchema(
      String schema, List<TableSelector> selectors, BiConsumer<Object, String> notes) {
    List<Sequence> originals;
    try {
      originals =
          source == null
              ? List.of()
              : source.unownedIn(schema).stream().filter(each -> each.step() != 0).toList();
    } catch (MigrationException e) {
      if (e.reason().isTransient() || !target.unownedIn(targetNames.schemaOf(schema)).isEmpty()) {
        throw e.about("schema " + schema);
      }
      notes.accept("schema " + schema, "its sequences are not created: " + e.failure().message());
      return List.of();
    }
    if (originals.isEmpty()) {
      return List.of();
    }
    String targetSchema = targetNames.schemaOf(schema);
    List<String> names = originals.stream().map(each -> each.name().name()).toList();
    List<Sequence> there =
        target.named(targetSchema, originals.stream().map(this::targetName).toList());
    List<String> wanted =
        selectors.stream()
            .filter(TableSelector::hasWildcard)
            .flatMap(
                each ->
                    NameMatcher.matching(each.name(), TablePatterns.exclusions(each, schema), names)
                        .stream())
            .toList();

    List<SequenceMatch> matches = new ArrayList<>();
    List<Sequence> missing = new ArrayList<>();
    for (Sequence original : originals) {
      Optional<Sequence> found = spelt(original, there);
      found.ifPresent(each -> matches.add(SequenceMatch.of(each).following(original)));
      if (found.isEmpty() && wanted.contains(original.name().name())) {
        missing.add(original);
      }
    }
    Optional<String> problem =
        missing.isEmpty() ? Optional.empty() : whyNoneIsCreated(targetSchema);
    for (Sequence original : missing) {
      Optional<SequenceMatch> match = problem.isEmpty() ? toCreate(original) : Optional.empty();
      match.ifPresentOrElse(
          matches::add,
          () ->
              notes.accept(
                  original,
                  problem.orElse(
                      "the sequence is not created, since its position cannot be read, or the target cannot give it its name.")));
    }
    return matches;
  }

  private Optional<String> whyNoneIsCreated(String schema) {
    if (!spec.target().createMissing()) {
      return Optional.of("the sequence is not created, since target.createMissing is false.");
    }
    return context.target().creator().missingRights(schema).stream()
        .findFirst()
        .map(right -> "the sequence is not created, since the target's user lacks " + right + ".");
  }

  private Optional<SequenceMatch> toCreate(Sequence original) {
    TableName name =
        new TableName(targetNames.schemaOf(original.name().schema()), targetName(original));
    KeyBuilder keys = context.target().creator().keys().orElseThrow();
    boolean neverReadable = original.next() == null && original.missingGrant() == null;
    if (neverReadable
        || !keys.allowsName(name.name())
        || awaitsTable.test(context.target().catalog().canonical(name))) {
      return Optional.empty();
    }
    // Another worker may have just created the sequence.
    return context.target().catalog().exists(name)
        ? namesake(original).map(found -> SequenceMatch.of(found).following(original))
        : Optional.of(SequenceMatch.withNewSequence(name, original));
  }

  private Optional<Sequence> namesake(Sequence original) {
    return spelt(
        original,
        target.named(
            targetNames.schemaOf(original.name().schema()), List.of(targetName(original))));
  }

  private Optional<Sequence> spelt(Sequence original, List<Sequence> candidates) {
    return candidates.stream()
        .filter(each -> each.name().name().equals(targetName(original)))
        .findFirst()
        .or(() -> candidates.stream().filter(each -> sameName(original, each)).findFirst());
  }

  private boolean sameName(Sequence original, Sequence inTarget) {
    return !original.nameless()
        && !inTarget.nameless()
        && targetName(original).equalsIgnoreCase(inTarget.name().name());
  }

  private String targetName(Sequence original) {
    return spec.target().naming().of(original.name().name());
  }
}
