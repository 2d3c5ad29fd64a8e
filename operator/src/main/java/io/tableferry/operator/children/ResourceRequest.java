package io.tableferry.operator.children;

import static java.util.Objects.requireNonNull;

import io.tableferry.api.SyncSpec;
import io.tableferry.api.Verify;
import io.tableferry.contract.Demand;
import io.tableferry.contract.Migration;
import io.tableferry.contract.Step;
import io.tableferry.contract.UnitReport;
import java.util.Map;

/**
 * What a pod asks of its runtime. It is written on the pod, so the pods alone say what is in use,
 * and a restarted operator has nothing to recover.
 *
 * @param owner the UID of its migration; for a probe, the name of its connection
 * @param unit what a holder and its copiers have in common; otherwise empty
 * @param seat for a holder, what one of its copiers needs; for a continuous sync, what a load needs
 * @param limits those that its run began with, which count if the runtime is deleted
 */
public record ResourceRequest(
    String runtime,
    String owner,
    Role role,
    String unit,
    Amounts need,
    Amounts seat,
    Amounts limits) {

  /** How a pod is admitted. */
  public enum Role {
    Worker,
    Holder,
    /** A copier that reads in a holder's snapshot. */
    HeldCopier,
    /**
     * A continuous sync or a cut-over, which may never end. It is not one of its migration's
     * parallelism.
     */
    Syncer,
    /** Like a syncer, but it ends. */
    Batch,
    Cleaner,
    /** It counts against its connection, and is no worker. */
    Probe
  }

  public static ResourceRequest ofStep(
      String owner, String run, Migration migration, Step step, boolean held) {
    Role role =
        switch (step.kind()) {
          case Hold -> Role.Holder;
          case Copy -> held ? Role.HeldCopier : Role.Worker;
          case Plan, Verify, Publish -> Role.Worker;
          case Sync -> throw new IllegalArgumentException("A Sync step has no unit");
        };
    return new ResourceRequest(
        migration.spec().runtime(),
        owner,
        role,
        role == Role.Worker ? "" : run + "/" + UnitReport.key(step),
        Amounts.workerWith(Demand.of(migration, step.kind())),
        role == Role.Holder
            ? Amounts.workerWith(Demand.of(migration, Step.Kind.Copy))
            : Amounts.NONE,
        limitsOf(migration));
  }

  public static ResourceRequest ofSync(String owner, Migration migration) {
    SyncSpec sync = requireNonNull(migration.spec().sync());
    boolean continuous = sync.mode() == SyncSpec.Mode.Continuous && !sync.finish();
    return new ResourceRequest(
        migration.spec().runtime(),
        owner,
        continuous || sync.finish() ? Role.Syncer : Role.Batch,
        "",
        Amounts.workerWith(Demand.of(migration, Step.Kind.Sync)),
        continuous
            ? new Amounts(Demand.ofLoad(migration))
                .plus(new Amounts(Map.of(Amounts.WORKERS, Demand.workersOfLoad(migration))))
            : Amounts.NONE,
        limitsOf(migration));
  }

  public static ResourceRequest ofClean(String owner, Migration migration) {
    return new ResourceRequest(
        migration.spec().runtime(),
        owner,
        Role.Cleaner,
        "",
        Amounts.workerWith(Demand.ofClean(migration)),
        Amounts.NONE,
        limitsOf(migration));
  }

  public static ResourceRequest ofProbe(String runtime, String connection) {
    return new ResourceRequest(
        runtime,
        connection,
        Role.Probe,
        "",
        new Amounts(Map.of(connection, 1)),
        Amounts.NONE,
        Amounts.NONE);
  }

  private static Amounts limitsOf(Migration migration) {
    return Amounts.limits(migration.maxWorkers(), migration.connections());
  }
}
