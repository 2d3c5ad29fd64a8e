package io.tableferry.worker.planning;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.Names;
import io.tableferry.worker.expression.ExpressionTranslator;
import io.tableferry.worker.expression.Translation;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.Omission;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.runtime.StepContext;
import io.tableferry.worker.spi.TableCreator;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes one source table's partitions for the target: their keys, bounds and names. */
public final class PartitionDesign {
  private static final Pattern MODULUS = Pattern.compile("(?i)modulus (\\d+)");

  private final StepContext context;
  private final TableCreator creator;
  private final ExpressionTranslator translator;
  private final TablePlan plan;
  private final Predicate<TableName> planned;
  private final Names naming;
  private final Map<String, String> schemas = new HashMap<>();

  /** What {@link #of} has left out. */
  final List<Omission> omissions = new ArrayList<>();

  /**
   * @param planned whether another object will get a name. The target itself avoids the names that
   *     it already has.
   */
  public PartitionDesign(
      StepContext context,
      ExpressionTranslator translator,
      TablePlan plan,
      Predicate<TableName> planned) {
    this.context = context;
    this.creator = context.target().creator();
    this.translator = translator;
    this.plan = plan;
    this.planned = planned;
    naming = context.migration().spec().target().naming();
    schemas.put(plan.source().schema(), plan.target().schema());
  }

  /** The table for the target. It has no key if the source's key cannot be carried. */
  public TablePartition of(TablePartition table) {
    return new TablePartition(plan.target(), "", key(table), Map.of(), partitions(table));
  }

  private List<TablePartition> partitions(TablePartition parent) {
    List<TablePartition> partitions = new ArrayList<>();
    for (TablePartition partition : parent.partitions()) {
      Translation bound = translator.partitionBound(partition.bound());
      if (bound instanceof Translation.Carried carried) {
        partitions.add(partition(partition, carried.sql()));
      } else if (bound instanceof Translation.Refused refused) {
        omissions.add(
            new Omission("partitions", partition.name().name() + " (" + refused.reason() + ")"));
      }
    }
    return partitions;
  }

  private TablePartition partition(TablePartition inSource, String bound) {
    String schema = schemas.computeIfAbsent(inSource.name().schema(), this::schemaFor);
    Map<String, String> indexes = new TreeMap<>();
    inSource
        .indexes()
        .forEach((whole, own) -> indexes.put(naming.of(whole), name(schema, own).name()));
    TablePartition.Key key = key(inSource);
    return new TablePartition(
        name(schema, inSource.name().name()),
        bound,
        key,
        indexes,
        key == null ? List.of() : partitions(inSource));
  }

  private TablePartition.@Nullable Key key(TablePartition node) {
    TablePartition.Key key = node.key();
    if (key == null) {
      return null;
    }
    List<String> parts = new ArrayList<>();
    for (String part : key.parts()) {
      Translation translation = translator.key(part);
      if (translation instanceof Translation.Refused refused) {
        return omitKey(node, refused.reason());
      }
      parts.add(((Translation.Carried) translation).sql());
    }
    if (key.method() == TablePartition.Method.HASH && !takesEveryRow(node)) {
      return omitKey(node, "some remainders have no partition");
    } else if (!key.collation().isEmpty()
        && !key.collation().equals(creator.trees().orElseThrow().collation())) {
      return omitKey(node, "its ranges are of text, and the target has another default collation");
    }
    return new TablePartition.Key(key.method(), parts, key.collation());
  }

  private TablePartition.@Nullable Key omitKey(TablePartition node, String why) {
    omissions.add(
        node.bound().isEmpty()
            ? new Omission(TablePartition.KIND, why)
            : new Omission("subpartitions", node.name().name() + " (" + why + ")"));
    return null;
  }

  /** A hash has no DEFAULT partition, and a value may hash differently in the target. */
  private static boolean takesEveryRow(TablePartition node) {
    List<BigInteger> moduli =
        node.partitions().stream()
            .map(partition -> MODULUS.matcher(partition.bound()))
            .filter(Matcher::find)
            .map(found -> new BigInteger(requireNonNull(found.group(1))))
            .toList();
    // The server demands that each modulus divides the largest.
    BigInteger largest = moduli.stream().reduce(BigInteger.ONE, BigInteger::max);
    return moduli.stream()
        .map(largest::divide)
        .reduce(BigInteger.ZERO, BigInteger::add)
        .equals(largest);
  }

  /** A name that begins with the table's name follows the table's targetName. */
  private TableName name(String schema, String inSource) {
    String start = naming.of(plan.source().name());
    String name = naming.of(inSource);
    if (name.startsWith(start)) {
      name = plan.target().name() + name.substring(start.length());
    }
    return new TableName(
        schema,
        planned.test(new TableName(schema, name))
            ? name + "_" + LedgerKeys.hash(List.of(plan.target().name(), name)).substring(0, 8)
            : name);
  }

  /** The schema for partitions that are not in their table's schema. */
  private String schemaFor(String inSource) {
    String own = plan.target().schema();
    boolean mentioned =
        context.migration().spec().tables().stream()
            .anyMatch(each -> each.query() == null && TablePatterns.matchesSchema(each, inSource));
    if (!mentioned && !own.equalsIgnoreCase(naming.of(plan.source().schema()))) {
      return own; // the spec moves the table, and says nothing about this schema
    }
    String wanted = new TargetNames(context, new PlanFindings()).schemaOf(inSource);
    List<String> missing = creator.missingRights(wanted);
    if (missing.isEmpty()) {
      return wanted;
    }
    omissions.add(
        new Omission(
            "schemas of partitions",
            "%s (the target's user lacks %s)".formatted(inSource, String.join(" and ", missing))));
    return own;
  }
}
