package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import java.util.List;

/** Reads the identities and sequences of a source or a target. It changes nothing. */
public interface SequenceReader {
  /** The table's columns that get values from an identity or a sequence, in column order. */
  List<Use> of(TableName table);

  /** A schema's sequences that belong to no column. */
  List<Sequence> unownedIn(String schema);

  /** How a column gets its numbers. */
  enum Kind {
    /** An identity or a serial column, whose sequence serves no other column. */
    Identity,
    /** Like Identity, but an INSERT needs a special clause or setting to supply its own value. */
    IdentityAlways,
    /** The default is the sequence's next value. */
    Default,
    /** The default is an expression that uses the sequence's next value. */
    Expression,
    /** The column owns the sequence, but only the application or a trigger calls it. */
    NoDefault
  }

  /**
   * A column, and the sequence or identity that supplies its values.
   *
   * @param owner whether this column owns the sequence
   * @param expression the default's SQL, split at each call of the sequence; empty if there is no
   *     such default, or if it depends on other objects too
   */
  record Use(String column, Sequence sequence, Kind kind, boolean owner, List<String> expression) {
    /** The expression of a default that only calls the sequence. */
    public static final List<String> PLAIN = List.of("", "");

    public boolean identity() {
      return kind == Kind.Identity || kind == Kind.IdentityAlways;
    }
  }
}
