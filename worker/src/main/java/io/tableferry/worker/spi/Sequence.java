package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import java.math.BigInteger;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A sequence, or the counter of an identity column, as it stands now.
 *
 * @param name its own; or its table's, if it is {@code nameless}
 * @param nameless whether it is an identity of an engine that keeps no sequence for one
 * @param owned whether it belongs to a column, and is dropped with it
 * @param next the number that it gives out next, which is beyond its range if it has reached the
 *     end; null if that cannot be read
 * @param missingGrant the statement that would let this user read it, or in a target move it; null
 *     if none is needed or known
 */
public record Sequence(
    TableName name,
    boolean nameless,
    boolean owned,
    @Nullable BigInteger next,
    long step,
    Range range,
    @Nullable String missingGrant) {

  /** The numbers that a sequence may give out. */
  public record Range(BigInteger min, BigInteger max, boolean cycles) {
    /** For an identity whose only limit is its column's type. */
    public static final Range ANY =
        new Range(BigInteger.TEN.pow(38).negate(), BigInteger.TEN.pow(38), false);

    public static final Range BIGINT =
        new Range(BigInteger.valueOf(Long.MIN_VALUE), BigInteger.valueOf(Long.MAX_VALUE), false);

    public BigInteger nearest(BigInteger number) {
      return number.max(min).min(max);
    }
  }

  public boolean ascending() {
    return step > 0;
  }

  /** Whether the sequence comes to the first number before the second. */
  public boolean precedes(BigInteger first, BigInteger second) {
    return second.compareTo(first) == Long.signum(step);
  }

  public boolean isBehind(BigInteger number) {
    return next != null && precedes(next, number);
  }

  /** The last number of its range. */
  public BigInteger end() {
    return ascending() ? range.max() : range.min();
  }

  /** The same as {@link #next}, but a cycle that has reached its end starts again. */
  public Optional<BigInteger> nextInCycle() {
    BigInteger start = ascending() ? range.min() : range.max();
    return Optional.ofNullable(next)
        .map(number -> range.cycles() && precedes(end(), number) ? start : number);
  }

  public Sequence at(@Nullable BigInteger otherNext) {
    return new Sequence(name, nameless, owned, otherNext, step, range, missingGrant);
  }

  /** A sequence that goes on from where this one stands, within what any target can hold. */
  public Sequence continuedAs(TableName otherName) {
    Range held =
        new Range(
            Range.BIGINT.nearest(range.min()), Range.BIGINT.nearest(range.max()), range.cycles());
    return new Sequence(
        otherName, false, false, nextInCycle().map(held::nearest).orElse(null), step, held, null);
  }

  @Override
  public String toString() {
    return (nameless ? "the identity of " : "sequence ") + name;
  }
}
