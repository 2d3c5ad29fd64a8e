package io.tableferry.operator.children;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.tableferry.contract.Step;
import io.tableferry.resource.MigrationRun;
import io.tableferry.resource.MigrationRunSpec;
import io.tableferry.resource.TableMigration;
import java.util.Locale;

/**
 * The names, labels and owners of a migration's children. A user's own labels are not passed on.
 */
public final class Names {
  /**
   * The label on every child. Unlike a name, a UID always fits in a label, and differs for a
   * re-created migration.
   */
  public static final String MIGRATION_UID = "tableferry.io/migration-uid";

  /** As an annotation, the migration's name; as a label, its first 63 characters. */
  public static final String MIGRATION = "tableferry.io/migration";

  public static final String RUN = "tableferry.io/run";
  public static final String STEP = "tableferry.io/step";

  /** Characters of the migration's name in a Job's name. A pod's host name must fit in 63. */
  private static final int PREFIX_LENGTH = 24;

  private Names() {}

  /**
   * The name of a run. Workers find their run by name, so the name includes a hash of the whole
   * spec.
   */
  static String run(TableMigration migration, MigrationRunSpec spec) {
    return "%s-%d-%s"
        .formatted(
            prefix(spec),
            spec.attempt(),
            hash(migration.getMetadata().getUid() + Json.write(spec)));
  }

  static String job(MigrationRun run, Step step) {
    String what = step.kind() == Step.Kind.Plan ? "plan" : kind(step) + "-" + step.unit();
    return "%s-%d-%s-%s"
        .formatted(
            prefix(run.getSpec()),
            run.getSpec().attempt(),
            what,
            hash(run.getMetadata().getUid() + step.planId()));
  }

  static String kind(Step step) {
    return step.kind().name().toLowerCase(Locale.ROOT);
  }

  static ObjectMeta ofRun(TableMigration migration, String name) {
    String migrationName = migration.getMetadata().getName();
    return ownedBy(migration, name)
        .addToLabels(MIGRATION_UID, migration.getMetadata().getUid())
        .addToLabels(MIGRATION, shorten(migrationName, 63))
        .addToLabels(RUN, name)
        .addToAnnotations(MIGRATION, migrationName)
        .build();
  }

  /** The labels and annotations that a run passes on to its ConfigMap, Jobs and pods. */
  static ObjectMeta marksOf(MigrationRun run) {
    String migrationName = run.getSpec().migration().name();
    return new ObjectMetaBuilder()
        .addToLabels(MIGRATION_UID, run.getMetadata().getLabels().get(MIGRATION_UID))
        .addToLabels(MIGRATION, shorten(migrationName, 63))
        .addToLabels(RUN, run.getMetadata().getName())
        .addToAnnotations(MIGRATION, migrationName)
        .build();
  }

  static ObjectMetaBuilder childOf(MigrationRun run, String name) {
    ObjectMeta marks = marksOf(run);
    return ownedBy(run, name)
        .addToLabels(marks.getLabels())
        .addToAnnotations(marks.getAnnotations());
  }

  public static boolean owns(HasMetadata owner, HasMetadata child) {
    return child.hasOwnerReferenceFor(owner.getMetadata().getUid());
  }

  static ObjectMetaBuilder ownedBy(HasMetadata owner, String name) {
    return new ObjectMetaBuilder()
        .withNamespace(owner.getMetadata().getNamespace())
        .withName(name)
        .addToOwnerReferences(
            new OwnerReferenceBuilder()
                .withApiVersion(owner.getApiVersion())
                .withKind(owner.getKind())
                .withName(owner.getMetadata().getName())
                .withUid(owner.getMetadata().getUid())
                .withController(true)
                .withBlockOwnerDeletion(true)
                .build());
  }

  private static String prefix(MigrationRunSpec spec) {
    return shorten(spec.migration().name().replace('.', '-'), PREFIX_LENGTH);
  }

  static String shorten(String name, int length) {
    return Ascii.truncate(name, length, "").replaceFirst("[-.]+$", "");
  }

  private static String hash(String text) {
    return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 8);
  }
}
