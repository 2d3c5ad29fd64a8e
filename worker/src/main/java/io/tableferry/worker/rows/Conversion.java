package io.tableferry.worker.rows;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Sets;
import io.tableferry.api.Loss;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Converts one column's values from the source's type to the target's. A value is changed only by a
 * loss that the spec allows.
 */
public final class Conversion {
  private static final Outcome UNCHANGED = new Unchanged();

  private final Column source;
  private final Column target;
  private final List<ValueRule> rules;
  private final Set<Loss> allowed;
  private final Cast cast;
  private final Batch scratch = Batch.ofOneRow(1);

  /** The result of converting one value. */
  sealed interface Outcome {}

  /** The target can hold the value as it is. */
  record Unchanged() implements Outcome {}

  /** The converted value is in {@link #result}. The losses are empty if it is exact. */
  record Converted(Set<Loss> losses) implements Outcome {}

  /**
   * The target cannot hold the value.
   *
   * @param badValue a noun phrase for messages, such as "a value that is NULL"
   * @param wouldHelp the losses that would make the value fit, if the spec allowed them
   */
  public record Refused(String badValue, Set<Loss> wouldHelp) implements Outcome {
    /**
     * A sentence that lists the user's choices. For a source of files, it offers no expression.
     *
     * @param lastChoice what to do with maxRejectedRows, such as "set maxRejectedRows"
     */
    public String advice(boolean fromFiles, String lastChoice) {
      String allow = wouldHelp.stream().sorted().map(Loss::name).collect(joining(" or "));
      return (fromFiles
              ? "Fix the file, give the column a type that can hold it%s, or %s."
              : "Give the column a type that can hold it (targetType) or an expression%s, or %s.")
          .formatted(allow.isEmpty() ? "" : ", allow " + allow + " for it", lastChoice);
    }
  }

  /** The caller has checked that the conversion is {@link #possible}. */
  public Conversion(Column source, Column target, List<ValueRule> limits, Set<Loss> allowed) {
    this.source = source;
    this.target = target;
    this.allowed = allowed;
    cast =
        writesAsJsonb(source, target)
            ? new JsonbText()
            : Cast.between(source.type(), target.type()).orElseThrow();
    rules = new ArrayList<>(limits);
    if (target.type().kind() == ColumnType.Kind.CHAR
        && source.type().kind() != ColumnType.Kind.CHAR) {
      rules.add(ValueRule.noTrailingSpace());
    }
  }

  /** Whether JSON from a text file or a Parquet file is rewritten in the form that jsonb keeps. */
  public static boolean writesAsJsonb(Column source, Column target) {
    return target.declaration().equals("jsonb")
        && source.type().kind() == ColumnType.Kind.JSON
        && source.declaration().matches("text|JSON|nested .*");
  }

  /** Whether a column of the first type can be copied into one of the second, if its values fit. */
  public static boolean possible(ColumnType from, ColumnType to) {
    return Cast.between(from, to).isPresent();
  }

  /** Why the target would refuse an extreme value of the source's type; empty if it fits. */
  public Optional<Refused> refusal(Extreme extreme) {
    Batch sample = Batch.ofOneRow(1);
    extreme.set(source.type(), sample.column(0));
    return convert(sample.column(0), 0) instanceof Refused refused
        ? Optional.of(refused)
        : Optional.empty();
  }

  Column source() {
    return source;
  }

  /** Whether the values can go to the target as they are, which is the usual case. */
  boolean passes(ColumnVector values, int from, int to) {
    if (source.type().family() != target.type().family()
        || cast instanceof JsonbText
        || !values.isExact(from, to)) {
      return false;
    }
    if (!target.nullable()) {
      for (int row = from; row < to; row++) {
        if (values.isNull(row)) {
          return false;
        }
      }
    }
    for (ValueRule rule : rules) {
      for (int row = from; row < to; row++) {
        if (!values.isNull(row) && !rule.test().passes(values, row)) {
          return false;
        }
      }
    }
    return true;
  }

  /** Row 0 holds the last value that was converted. */
  ColumnVector result() {
    return scratch.column(0);
  }

  void forgetResult() {
    scratch.clear();
  }

  Outcome convert(ColumnVector values, int row) {
    if (passes(values, row, row + 1)) {
      return UNCHANGED;
    }
    scratch.clear();
    Outcome outcome;
    if (values.isUnreadable(row)) {
      Flaw flaw = values.flawAt(row);
      outcome =
          new Refused(
              flaw != null
                  ? flaw.badValue()
                  : "a value that cannot be read exactly, such as broken Unicode, a signalling NaN or an old date in Spark's legacy calendar",
              Set.of());
    } else if (values.isNull(row)) {
      result().setNull();
      outcome =
          target.nullable()
              ? new Converted(Set.of())
              : new Refused("a value that is NULL", Set.of());
    } else {
      outcome = fit(values, row);
    }
    if (!(outcome instanceof Refused refused) || !target.nullable()) {
      return outcome;
    }
    result().setNull();
    return allowed.contains(Loss.ToNull)
        ? new Converted(Set.of(Loss.ToNull))
        : new Refused(refused.badValue(), Sets.union(refused.wouldHelp(), Set.of(Loss.ToNull)));
  }

  private Outcome fit(ColumnVector values, int row) {
    Set<Loss> losses = EnumSet.noneOf(Loss.class);
    Flaw flaw = values.flawAt(row);
    if (flaw != null) {
      Loss loss = requireNonNull(flaw.allowedBy());
      if (!allowed.contains(loss)) {
        return new Refused(flaw.badValue(), Set.of(loss));
      }
      losses.add(loss);
    } else if (values.isCut(row)) {
      // The reader has dropped digits below a nanosecond. That does not affect later rounding.
      boolean rounds = target.type().family() == source.type().family();
      Set<Loss> helpful = rounds ? Set.of(Loss.Round, Loss.Truncate) : Set.of(Loss.Truncate);
      Optional<Loss> loss = firstAllowed(helpful);
      if (loss.isEmpty()) {
        return new Refused("a value that is finer than nanoseconds, or at hour 24", helpful);
      }
      losses.add(loss.get());
    }
    Cast.Result casted = cast.apply(values, row, result(), allowed);
    if (!casted.equals(Cast.EXACT)) {
      Optional<Loss> loss = firstAllowed(casted.allowedBy());
      if (loss.isEmpty()) {
        return new Refused(casted.badValue(), casted.allowedBy());
      }
      losses.add(loss.get());
    }
    for (ValueRule rule : rules) {
      if (!rule.test().passes(result(), 0)) {
        Optional<Loss> loss = firstAllowed(rule.repairs().keySet());
        if (loss.isEmpty()) {
          return new Refused(rule.badValue(), rule.repairs().keySet());
        }
        requireNonNull(rule.repairs().get(loss.get())).apply(result(), 0, result());
        losses.add(loss.get());
      }
    }
    // Rounding may push a value past a limit that it met before, such as into the year 10000.
    for (ValueRule rule : losses.isEmpty() ? List.<ValueRule>of() : rules) {
      if (!rule.test().passes(result(), 0)) {
        return new Refused(
            rule.badValue() + " after " + losses.iterator().next(),
            Sets.difference(rule.repairs().keySet(), allowed));
      }
    }
    return new Converted(losses);
  }

  private Optional<Loss> firstAllowed(Set<Loss> losses) {
    return losses.stream().filter(allowed::contains).sorted().findFirst();
  }

  /** The message for a refused value. It never quotes the value. */
  String describe(Refused refused) {
    return "column %s has %s, so the target's %s cannot hold it"
        .formatted(source.name(), refused.badValue(), target.declaration());
  }
}
