package io.tableferry.contract;

/**
 * One step of a run. The operator runs each step as one Job.
 *
 * @param planId the plan that the unit belongs to; empty for the Plan step itself
 */
public record Step(Kind kind, String planId, int unit) {
  public static final Step PLAN = new Step(Kind.Plan, "", 0);

  /**
   * A Hold step keeps a source snapshot open for its unit's Copy step. A Verify step reads a large
   * unit back in parallel. A Publish step finishes the verification, and then publishes. A Sync
   * step applies the source's changes; it has no unit, so that field holds its round number.
   */
  public enum Kind {
    Plan,
    Hold,
    Copy,
    Verify,
    Publish,
    Sync
  }
}
