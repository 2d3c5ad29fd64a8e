package io.tableferry.operator.children;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunSpec;
import io.tableferry.resource.TableMigration;
import org.jspecify.annotations.Nullable;

/** Builds a MigrationRun, and the ConfigMap from which its pods read the migration. */
public final class Runs {
  static final String MIGRATION_KEY = "migration.json";

  private Runs() {}

  public static MigrationRun build(TableMigration migration, MigrationRunSpec spec) {
    MigrationRun run = new MigrationRun();
    run.setMetadata(Names.ofRun(migration, Names.run(migration, spec)));
    run.setSpec(spec);
    return run;
  }

  /** Builds a run, and records on it the value of the run-now annotation that it serves, if any. */
  public static MigrationRun build(
      TableMigration migration, MigrationRunSpec spec, @Nullable String request) {
    MigrationRun run = build(migration, spec);
    if (request != null) {
      run.getMetadata().getAnnotations().put(TableMigration.RUN_NOW, request);
    }
    return run;
  }

  public static ConfigMap configMap(MigrationRun run) {
    return new ConfigMapBuilder()
        .withMetadata(Names.childOf(run, run.getMetadata().getName()).build())
        .withImmutable(true)
        .addToData(MIGRATION_KEY, migrationJson(run))
        .build();
  }

  static String migrationSha256(MigrationRun run) {
    return Hashing.sha256().hashString(migrationJson(run), UTF_8).toString();
  }

  private static String migrationJson(MigrationRun run) {
    return Json.write(run.getSpec().migration());
  }
}
