package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** A target's identities and sequences. Each change commits by itself. */
public interface TargetSequences extends SequenceReader {
  /** A schema's sequences that have one of these names, in any letter case. */
  List<Sequence> named(String schema, List<String> names);

  /** The last of a column's values that a sequence would come to; empty if it comes to none. */
  Optional<BigInteger> furthest(TableName table, String column, Sequence sequence);

  /** Makes the sequence, and its schema if that is missing. */
  void create(Sequence sequence);

  /** The expression is that of a {@link Use}. */
  void setDefault(TableName table, String column, Sequence sequence, List<String> expression);

  /** Makes a column the sequence's owner, if the engine has owners and nobody has to wait. */
  default void setOwner(TableName table, String column, Sequence sequence) {}

  /**
   * Sees to it that the counter gives out no number before this one. It never moves back, whoever
   * draws from it or moves it meanwhile.
   */
  void advance(Sequence sequence, BigInteger next);
}
