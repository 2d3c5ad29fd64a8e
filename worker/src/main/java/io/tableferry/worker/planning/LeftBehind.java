package io.tableferry.worker.planning;

import static java.util.Comparator.comparing;

import io.tableferry.api.Names;
import io.tableferry.contract.MigrationException;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.model.UserType;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.ReadAhead;
import io.tableferry.worker.spi.SchemaObject;
import io.tableferry.worker.spi.SourceDefinitions;
import io.tableferry.worker.spi.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the source has, and the target does not get.
 *
 * @param of a target table, or "schema" and the name of a source schema
 */
public record LeftBehind(String of, List<Omission> objects) {
  private static final Omission UNREADABLE =
      new Omission("any views, routines and types, as the source's catalog could not be read", "");

  /** The whole list. It queries both catalogs, so only a preview and a report ask for it. */
  public static List<LeftBehind> all(StepContext context, Planner.Result planned) {
    return Stream.concat(
            ofTables(
                context.target(),
                planned.published(),
                planned.pending().stream().map(Planner.Pending::plan).toList())
                .stream(),
            context.source().catalog().definitions().stream()
                .flatMap(source -> ofSchemas(context, source, planned).stream()))
        .toList();
  }

  /** What the tables lack. The plans and the ledger have it, so it needs no source. */
  public static List<LeftBehind> ofTables(
      Target target, List<TableCopy> published, List<TablePlan> pending) {
    return Stream.concat(
            ReadAhead.map(
                published, copy -> ofTable(copy.plan(), CreatedParts.lostBy(target, copy)))
                .stream(),
            pending.stream().map(plan -> ofTable(plan, List.of())))
        .filter(table -> !table.objects().isEmpty())
        .sorted(comparing(LeftBehind::of))
        .toList();
  }

  private static LeftBehind ofTable(TablePlan plan, List<Omission> lost) {
    return new LeftBehind(
        plan.target().toString(),
        Stream.concat(Stream.ofNullable(plan.leftBehind()).flatMap(List::stream), lost.stream())
            .toList());
  }

  public static long count(List<LeftBehind> all) {
    return all.stream().mapToLong(each -> each.objects().size()).sum();
  }

  private static List<LeftBehind> ofSchemas(
      StepContext context, SourceDefinitions source, Planner.Result planned) {
    Map<String, Set<String>> targetSchemas = new TreeMap<>();
    Set<TableName> copied = new HashSet<>();
    for (TableSearch.Wanted table : planned.wanted()) {
      if (table.selector().query() == null) {
        copied.add(table.source());
        targetSchemas
            .computeIfAbsent(table.source().schema(), first -> new HashSet<>())
            .add(table.target().schema());
      }
    }
    List<String> schemas = List.copyOf(targetSchemas.keySet());
    List<SchemaObject> objects =
        orElse(
            () -> source.schemaObjects(schemas),
            schemas.stream().map(name -> new SchemaObject(name, UNREADABLE.kind(), "")).toList());
    if (objects.isEmpty()) {
      return List.of();
    }
    boolean oneEngine = context.migration().withinOneEngine();
    List<String> inTarget =
        targetSchemas.values().stream().flatMap(Set::stream).distinct().toList();
    Set<SchemaObject> there = new HashSet<>();
    orElse(() -> context.target().catalog().schemaObjects(inTarget), List.of())
        .forEach(object -> there.add(comparable(object.schema(), object, oneEngine)));
    if (objects.stream().anyMatch(object -> object.kind().equals(SchemaObject.SEQUENCES))) {
      orElse(() -> newSequences(context, source, planned), List.of())
          .forEach(object -> there.add(comparable(object.schema(), object, oneEngine)));
    }

    Set<TableName> newTypes = newTypes(planned);
    Names naming = context.migration().spec().target().naming();
    TargetNames names = new TargetNames(context, new PlanFindings());
    Predicate<SchemaObject> isCreatedType =
        object -> {
          if (!Set.of(UserType.ENUMS, UserType.DOMAINS).contains(object.kind()) || !oneEngine) {
            return false;
          }
          TableName name = new TableName(names.schemaOf(object.schema()), naming.of(object.name()));
          return newTypes.contains(name)
              || there.contains(
                  comparable(
                      name.schema(),
                      new SchemaObject(name.schema(), object.kind(), name.name()),
                      true));
        };
    Map<String, List<Omission>> missing = new TreeMap<>();
    objects.stream()
        // A view that the spec names arrives as a table.
        .filter(
            object ->
                !object.kind().endsWith("views")
                    || !copied.contains(new TableName(object.schema(), object.name())))
        .filter(
            object ->
                targetSchemas.getOrDefault(object.schema(), Set.of()).stream()
                    .noneMatch(schema -> there.contains(comparable(schema, object, oneEngine))))
        .filter(isCreatedType.negate())
        .distinct()
        .sorted(comparing(SchemaObject::kind).thenComparing(SchemaObject::name))
        .forEach(
            object ->
                missing
                    .computeIfAbsent("schema " + object.schema(), first -> new ArrayList<>())
                    .add(new Omission(object.kind(), object.name())));
    return missing.entrySet().stream()
        .map(schema -> new LeftBehind(schema.getKey(), List.copyOf(schema.getValue())))
        .toList();
  }

  /** The enums and domains that the run would create. */
  private static Set<TableName> newTypes(Planner.Result planned) {
    return planned.pending().stream()
        .flatMap(table -> UserType.allOf(table.plan()).stream())
        .map(UserType::name)
        .collect(Collectors.toSet());
  }

  /** The sequences that the run would create. */
  private static List<SchemaObject> newSequences(
      StepContext context, SourceDefinitions source, Planner.Result planned) {
    SequencePlanner planner = SequencePlanner.of(context, new PlanFindings()).orElse(null);
    if (planner == null || planned.pending().isEmpty()) {
      return List.of();
    }
    planner.reserve(planned.pending());
    planner.checkSchemas();
    List<TablePlan> created =
        planned.pending().stream()
            .map(Planner.Pending::plan)
            .filter(plan -> plan.creation() != null && plan.reading().relation().query() == null)
            .toList();
    ReadAhead.forEach(
        created,
        plan -> planner.rehearseNewTable(plan, source.sequences().of(plan.source())),
        plan -> planner.checkNewTable(plan, source.sequences().of(plan.source())));
    return planner.newSequences().stream()
        .map(name -> new SchemaObject(name.schema(), SchemaObject.SEQUENCES, name.name()))
        .toList();
  }

  /** Letter case is ignored. So are a routine's argument types, if the engines differ. */
  private static SchemaObject comparable(String schema, SchemaObject object, boolean oneEngine) {
    String name = oneEngine ? object.name() : object.name().replaceFirst("\\(.*\\)$", "");
    return new SchemaObject(
        schema.toLowerCase(Locale.ROOT), object.kind(), name.toLowerCase(Locale.ROOT));
  }

  /** A catalog that the login may not read must not stop a preview or a report. */
  private static List<SchemaObject> orElse(
      Supplier<List<SchemaObject>> read, List<SchemaObject> instead) {
    try {
      return read.get();
    } catch (MigrationException e) {
      if (e.reason().isTransient()) {
        throw e;
      }
      return instead;
    }
  }
}
