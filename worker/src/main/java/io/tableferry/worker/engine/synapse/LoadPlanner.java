package io.tableferry.worker.engine.synapse;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.tableferry.api.Distribution;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableIndex;
import io.tableferry.api.TableSelector;
import io.tableferry.api.WriteMode;
import io.tableferry.contract.Migration;
import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.LoadSpec;
import io.tableferry.worker.model.SizeEstimate;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.support.azure.BlobAccess;
import io.tableferry.worker.support.azure.WarehouseCredential;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.warehouse.Right;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Chooses the load method of each table. Rejects at planning what the pool would reject hours
 * later.
 */
final class LoadPlanner {
  /** For a table below both of these sizes, staged files cost more time than they save. */
  private static final long SMALL_ROWS = 100_000;

  private static final long SMALL_BYTES = 16 << 20;

  /** From this average row size on, BulkInsert is used: some rows may be too large for a file. */
  private static final long LARGE_ROW_BYTES = 100_000;

  private static final long LARGE_REPLICATED_TABLE_BYTES = 2_000_000_000;

  private final Session session;
  private final Migration migration;
  private final Supplier<BlobAccess> staging;
  private final Supplier<LoadUser> user;
  private final Supplier<ServiceLevel> level;
  private final Supplier<SynapseRights> rights;

  LoadPlanner(Session session, Migration migration, Supplier<BlobAccess> staging) {
    this.session = session;
    this.migration = migration;
    this.staging = staging;
    this.user = Suppliers.memoize(() -> LoadUser.of(session));
    this.level = Suppliers.memoize(() -> ServiceLevel.of(session));
    this.rights = Suppliers.memoize(() -> new SynapseRights(session, user.get()));
  }

  String resourceClass() {
    return level.get().describe(user.get().roles());
  }

  int readers() {
    return level.get().readers(user.get().roles());
  }

  boolean lacks(Right right) {
    return rights.get().lacks(right);
  }

  TablePlan complete(
      TablePlan plan, TableSelector selector, Optional<LoadSpec> inPlace, Consumer<String> notes) {
    require(LoadUser.CREATE_TABLE, "for the tables that rows are loaded into");
    LoadMethod asked = migration.spec().target().loadMethod();
    if (inPlace.isPresent()) {
      require(LoadUser.BULK_OPERATIONS, "for COPY INTO");
    }
    LoadSpec loading =
        inPlace.orElseGet(() -> asked == LoadMethod.Auto ? choose(plan) : allow(asked, plan));
    checkTransactionSize(plan, notes);
    Distribution distribution = selector.distribution();
    TableIndex index = selector.index();
    if (plan.intoLiveTable()) {
      if (distribution != null || index != null) {
        notes.accept(
            "exists, and keeps its own distribution and index. Those in the spec are for a table that is created.");
      }
      return plan.loadedBy(loading);
    }
    if (distribution != null
        && distribution.type() == Distribution.Type.Replicate
        && plan.reading().estimatedBytes() > LARGE_REPLICATED_TABLE_BYTES) {
      notes.accept(
          "is over 2 GB, and each node will keep all of it. Hash suits such a table better than Replicate.");
    }
    List<Column> columns = plan.published().targetColumns();
    LoadSpec laidOut =
        loading.laidOut(
            distribution == null ? null : NewTable.checked(distribution, columns),
            index == null ? null : NewTable.checked(index, columns));
    if (distribution != null && distribution.columns().size() > 1 && hashesOnlyOneColumn()) {
      throw new MigrationException(
          Reason.TargetIncompatible,
          "distribution: this pool hashes only one column. Name one, or run in the pool: ALTER DATABASE SCOPED CONFIGURATION SET DW_COMPATIBILITY_LEVEL = 50");
    }
    return plan.loadedBy(laidOut);
  }

  /** The default compatibility level, AUTO, shows as 0 and is below 50. */
  private boolean hashesOnlyOneColumn() {
    String query =
        "SELECT COUNT(*) FROM sys.database_scoped_configurations WHERE name = 'DW_COMPATIBILITY_LEVEL' AND CAST(value AS int) < 50";
    return Session.ifAvailable(() -> session.number(query)).orElse(0L) > 0;
  }

  /** Never chooses PolyBase, since Ctas needs the same permissions and writes faster. */
  private LoadSpec choose(TablePlan plan) {
    SizeEstimate size = plan.reading().size();
    List<Column> columns = plan.targetColumns();
    if (migration.staging() == null) {
      return by(
          LoadMethod.BulkInsert,
          "spec.staging is not set"
              + (isSmall(plan) ? "" : " (with it, COPY INTO is about ten times as fast)"),
          true);
    } else if (user.get().lacks(LoadUser.BULK_OPERATIONS)) {
      return by(
          LoadMethod.BulkInsert,
          "the user lacks " + LoadUser.BULK_OPERATIONS + ", which COPY INTO needs",
          true);
    } else if (RowSizeLimit.declaredWidthExceeds(columns)
        || (columns.stream().anyMatch(TableShape::isUnbounded)
            && size.bytes() > LARGE_ROW_BYTES * Math.max(1, size.rows()))) {
      return by(
          LoadMethod.BulkInsert,
          "its rows may pass the 1,000,000 bytes that a pool loads from a file",
          false);
    } else if (isSmall(plan)) {
      return by(LoadMethod.BulkInsert, "it is too small to gain from staged files", false);
    } else if (WarehouseCredential.asksForIdentity(staging.get())
        && user.get().has(LoadUser.CONTROL)
        && hasMasterKey()) {
      return by(
          LoadMethod.Ctas,
          "it writes the rows only once, and the user and the pool's identity have the rights for it",
          false);
    }
    return by(
        LoadMethod.CopyInto,
        "staged files load in parallel, and COPY INTO needs the fewest rights",
        false);
  }

  private static LoadSpec by(LoadMethod method, String why, boolean required) {
    return new LoadSpec(method, why, required, null, null, false, false);
  }

  private static boolean isSmall(TablePlan plan) {
    SizeEstimate size = plan.reading().size();
    return plan.partitions().count() == 1 && size.rows() < SMALL_ROWS && size.bytes() < SMALL_BYTES;
  }

  private LoadSpec allow(LoadMethod method, TablePlan plan) {
    if (method == LoadMethod.CopyInto) {
      require(LoadUser.BULK_OPERATIONS, "for COPY INTO");
    } else if (ExternalObjects.neededBy(method)) {
      require(LoadUser.CONTROL, "for " + method + " (CopyInto does not need it)");
      if (RowSizeLimit.declaredWidthExceeds(plan.targetColumns())) {
        throw new MigrationException(
            Reason.InvalidSpec,
            method
                + " takes no table whose columns are declared wider than 1,000,000 bytes in all. Set target.method to BulkInsert.");
      } else if (!hasMasterKey()) {
        throw new MigrationException(
            Reason.TargetIncompatible,
            method
                + " keeps a credential in the pool while it loads, and the pool has no key to encrypt it. In the pool, run: CREATE MASTER KEY");
      }
    }
    return by(method, "target.method says so", true);
  }

  private boolean hasMasterKey() {
    return session.number(
            "SELECT COUNT(*) FROM sys.symmetric_keys WHERE name = '##MS_DatabaseMasterKey##'")
        > 0;
  }

  private void require(String permission, String purpose) {
    if (user.get().lacks(permission)) {
      throw new MigrationException(
          Reason.PermissionDenied,
          "the target's user needs %1$s on the database %2$s. In the pool, run: GRANT %1$s TO %3$s"
              .formatted(
                  permission,
                  purpose,
                  session.dialect().quote(session.string("SELECT USER_NAME()"))));
    }
  }

  /**
   * Checks the pool's transaction size limit. A work table is filled in several transactions, but
   * an Append or Upsert is only one. An update is always fully logged, so a large Upsert is
   * rejected. An insert may be minimally logged, so an Append only gets a warning.
   */
  private void checkTransactionSize(TablePlan plan, Consumer<String> notes) {
    long bytes = plan.reading().estimatedBytes();
    long cap = level.get().transactionBytes();
    if (!SynapseMerge.publishes(plan) || bytes <= cap / 2) {
      return;
    }
    WriteMode mode = requireNonNull(plan.merging()).mode();
    String facts =
        "its %s of about %d GB is one transaction, and %s allows %d GB, or less if the rows are spread unevenly."
            .formatted(mode, bytes / 1_000_000_000, level.get(), cap / 1_000_000_000);
    String remedy =
        " Scale the pool up, copy part of the rows at a time with where, or use Replace.";
    if (mode == WriteMode.Upsert && bytes > cap) {
      throw new MigrationException(Reason.TargetIncompatible, facts + remedy);
    }
    notes.accept(facts + " If it fails, the table is unchanged." + remedy);
  }
}
