package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** Creates and advances a target's identities and sequences. Each change commits by itself. */
public interface TargetSequences extends SequenceReader {
  /** A schema's sequences that have one of these names, in any letter case. */
  List<Sequence> named(String schema, List<String> names);

  /**
   * The column's greatest value within the sequence's range, or the least if the sequence descends.
   * Empty if no value is in the range.
   */
  Optional<BigInteger> furthest(TableName table, String column, Sequence sequence);

  /** Creates the sequence, and its schema if that is missing. */
  void create(Sequence sequence);

  /** Makes the column's default call the sequence. For the expression, see {@link Use}. */
  void setDefault(TableName table, String column, Sequence sequence, List<String> expression);

  /** Makes the column own the sequence, if the engine supports that and no session must wait. */
  default void setOwner(TableName table, String column, Sequence sequence) {}

  /**
   * Makes sure that the sequence gives out no number before {@code next}. The sequence never moves
   * back, even if other sessions use or change it at the same time.
   */
  void advance(Sequence sequence, BigInteger next);
}
