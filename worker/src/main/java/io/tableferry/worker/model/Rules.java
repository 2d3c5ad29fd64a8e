package io.tableferry.worker.model;

/**
 * The kinds and traits of the {@link TablePart}s that are defaults, checks and formulas. A default
 * and a formula have the name of their column. The text is the bare expression.
 */
public final class Rules {
  public static final String DEFAULTS = Omission.DEFAULTS;
  public static final String CHECKS = "checks";
  public static final String FORMULAS = "formulas";

  /** The name of a default's constraint, on engines where it has one. */
  public static final String CONSTRAINT = "constraint";

  /** A check that holds for new rows, but that old rows may break. */
  public static final String UNVALIDATED = "unvalidated";

  /** A check that is not enforced at all. */
  public static final String DISABLED = "disabled";

  /** A check or a formula whose source may take different texts for equal. */
  public static final String INEXACT_TEXT = "inexactText";

  public static final String NO_INHERIT = "noInherit";
  public static final String NOT_FOR_REPLICATION = "notForReplication";

  /** A formula whose values are computed when they are read, and not stored. */
  public static final String VIRTUAL = "virtual";

  /** A default that an alteration removes and then adds again. */
  public static final String RESTORED = "restored";

  private static final String USES = "uses ";

  private Rules() {}

  /** Records a column, by its name in the target, that the part reads or fills. */
  public static TablePart using(TablePart part, String column) {
    return part.with(USES + column, "");
  }

  public static boolean uses(TablePart part, String column) {
    return part.has(USES + column);
  }
}
