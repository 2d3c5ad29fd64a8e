package io.tableferry.worker.spi;

import io.tableferry.worker.model.SequenceOptions;
import io.tableferry.worker.model.TableName;
import java.math.BigInteger;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The current state of a sequence or of an identity column.
 *
 * @param name the sequence's name, or the table's name if {@code nameless}
 * @param nameless whether it is an identity that has no sequence object, as in SQL Server
 * @param owned whether it belongs to a column, and is dropped with that column
 * @param next the next number, outside the range if the sequence is used up; null if unreadable
 * @param missingGrant the GRANT that this user needs to read it or, in a target, to advance it;
 *     null if none is needed or known
 * @param options null unless the engine can declare a sequence in the same way again
 */
public record Sequence(
    TableName name,
    boolean nameless,
    boolean owned,
    @Nullable BigInteger next,
    long step,
    Range range,
    @Nullable String missingGrant,
    @Nullable SequenceOptions options) {

  public Sequence(
      TableName name,
      boolean nameless,
      boolean owned,
      @Nullable BigInteger next,
      long step,
      Range range,
      @Nullable String missingGrant) {
    this(name, nameless, owned, next, step, range, missingGrant, null);
  }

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

  /** Whether the sequence reaches {@code first} before {@code second}. */
  public boolean precedes(BigInteger first, BigInteger second) {
    return second.compareTo(first) == Long.signum(step);
  }

  public boolean isBehind(BigInteger number) {
    return next != null && precedes(next, number);
  }

  /** The last number that the sequence can give out. */
  public BigInteger end() {
    return ascending() ? range.max() : range.min();
  }

  /** Like {@link #next}, but a cycling sequence past its end returns its first number. */
  public Optional<BigInteger> nextInCycle() {
    BigInteger start = ascending() ? range.min() : range.max();
    return Optional.ofNullable(next)
        .map(number -> range.cycles() && precedes(end(), number) ? start : number);
  }

  public Sequence at(@Nullable BigInteger otherNext) {
    return new Sequence(name, nameless, owned, otherNext, step, range, missingGrant, options);
  }

  /** A new sequence that continues this one, limited to BIGINT so that every target can have it. */
  public Sequence continuedAs(TableName otherName) {
    Range held =
        new Range(
            Range.BIGINT.nearest(range.min()), Range.BIGINT.nearest(range.max()), range.cycles());
    return new Sequence(
        otherName,
        false,
        false,
        nextInCycle().map(held::nearest).orElse(null),
        step,
        held,
        null,
        options);
  }

  @Override
  public String toString() {
    return (nameless ? "the identity of " : "sequence ") + name;
  }
}
