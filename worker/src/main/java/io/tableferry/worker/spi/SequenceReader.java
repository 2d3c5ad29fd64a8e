package io.tableferry.worker.spi;

import io.tableferry.worker.model.TableName;
import java.util.List;

/** Reads the identities and sequences of a source or a target. It changes nothing. */
public interface SequenceReader {
  /** What numbers the new rows of a table, in the order of its columns. */
  List<Use> of(TableName table);

  /** A schema's sequences that belong to no column. */
  List<Sequence> unownedIn(String schema);

  /** How a column gets its numbers. */
  enum Kind {
    /** An identity or a serial column, whose sequence serves no other column. */
    Identity,
    /** The same, and an INSERT must ask to give a value of its own. */
    IdentityAlways,
    /** The default is the sequence's next value. */
    Default,
    /** The default computes its value from the sequence's. */
    Expression,
    /** The sequence belongs to the column, but only the application or a trigger draws from it. */
    NoDefault
  }

  /**
   * A column and a counter that numbers it.
   *
   * @param owner whether the sequence belongs to this very column
   * @param expression the text before, between and after the default's calls of the sequence, in
   *     this engine's SQL; empty if there is no such default, or it needs more than the sequence
   */
  record Use(String column, Sequence sequence, Kind kind, boolean owner, List<String> expression) {
    /** A default that is one call, with nothing around it. */
    public static final List<String> PLAIN = List.of("", "");

    public boolean identity() {
      return kind == Kind.Identity || kind == Kind.IdentityAlways;
    }
  }
}
