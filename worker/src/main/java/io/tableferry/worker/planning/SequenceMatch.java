package io.tableferry.worker.planning;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.Sequence;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A sequence or identity of the target, and the values that it must be advanced past.
 *
 * @param missing whether the sequence must still be created in the target
 * @param source the matching sequence or identity of the source, if any
 * @param column the target column that takes its values, if any
 * @param byValues whether it must also be advanced past that column's values
 * @param newDefault the parts of the column's new default expression; empty for none
 * @param newOwner whether the column must become the sequence's owner
 */
public record SequenceMatch(
    Sequence target,
    boolean missing,
    @Nullable Sequence source,
    @Nullable String column,
    boolean byValues,
    List<String> newDefault,
    boolean newOwner) {

  static SequenceMatch of(Sequence target) {
    return new SequenceMatch(target, false, null, null, false, List.of(), false);
  }

  static SequenceMatch withNewSequence(TableName name, Sequence source) {
    return new SequenceMatch(source.continuedAs(name), true, source, null, false, List.of(), false);
  }

  /** Matches an identity that is created with its table, so only the source needs checking. */
  static SequenceMatch withNewIdentity(TableName table, Sequence source) {
    return of(new Sequence(table, true, true, source.next(), source.step(), source.range(), null))
        .following(source);
  }

  SequenceMatch following(Sequence other) {
    return new SequenceMatch(target, missing, other, column, byValues, newDefault, newOwner);
  }

  SequenceMatch numbering(String other, boolean itsValuesCount) {
    return new SequenceMatch(target, missing, source, other, itsValuesCount, newDefault, newOwner);
  }

  SequenceMatch attached(List<String> expression, boolean owner) {
    return new SequenceMatch(
        target, missing, source, column, byValues, expression, owner && !target.owned());
  }

  /**
   * Returns the source's next value; empty if unknown, or if one ascends and the other descends.
   */
  public Optional<BigInteger> sourceNext() {
    return source == null || source.ascending() != target.ascending()
        ? Optional.empty()
        : source.nextInCycle();
  }

  /** Whether the source's next value cannot be read, and no grant is known to help. */
  boolean sourceUnknown() {
    return source != null && source.next() == null && source.missingGrant() == null;
  }

  /** Returns the problem that would stop the target's sequence from being advanced, if any. */
  public Optional<Failure> problem() {
    if (source != null && source.next() == null && source.missingGrant() != null) {
      return Optional.of(
          new Failure(
              Reason.PermissionDenied,
              "the source's user may not read %s, so the target could give out its numbers again. In the source, run: %s.%s"
                  .formatted(
                      source,
                      source.missingGrant(),
                      missing && column == null ? " Or add its name to exclude." : "")));
    }
    boolean mayHaveToMove =
        column != null
            || target.next() == null
            || sourceNext().filter(target::isBehind).isPresent();
    if (target.missingGrant() != null && mayHaveToMove) {
      return Optional.of(
          new Failure(
              Reason.PermissionDenied,
              "the target's user may not move %s past the source's numbers. In the target, run: %s."
                  .formatted(target, target.missingGrant())));
    }
    if (source != null && outgrown(source)) {
      return Optional.of(
          new Failure(
              Reason.TargetIncompatible,
              "%s of the target ends at %s, and %s of the source is beyond that. Give the target's sequence a wider type or limit with ALTER SEQUENCE."
                  .formatted(target, target.end(), source)));
    }
    return Optional.empty();
  }

  private boolean outgrown(Sequence original) {
    return !target.range().cycles()
        && sourceNext()
            .map(next -> next.subtract(BigInteger.valueOf(original.step())))
            .filter(last -> target.precedes(target.end(), last))
            .isPresent();
  }
}
