package io.tableferry.contract;

/** How the operator tells a pod its task, and where the pod's reports go. */
public final class PodContract {
  /** The file that holds the {@link Migration} as JSON. */
  public static final String MIGRATION_FILE = "TABLEFERRY_MIGRATION_FILE";

  /** The file comes from a ConfigMap, and whoever may replace that must not redirect a password. */
  public static final String MIGRATION_SHA256 = "TABLEFERRY_MIGRATION_SHA256";

  /** The {@link Step} as JSON. */
  public static final String STEP = "TABLEFERRY_STEP";

  /** Set by Kubernetes in each pod of an Indexed Job. */
  public static final String INDEX = "JOB_COMPLETION_INDEX";

  /** The name of the MigrationRun whose status takes the reports. */
  public static final String RUN = "TABLEFERRY_RUN";

  /** A folder with one mounted Secret per subfolder. */
  public static final String SECRETS_FOLDER = "TABLEFERRY_SECRETS_FOLDER";

  /** The folder with the service account's token and the API server's certificate. */
  public static final String ACCOUNT_FOLDER = "TABLEFERRY_ACCOUNT_FOLDER";

  /** The termination message: a {@link Report} as JSON, less its plan. */
  public static final String OUTCOME_FILE = "TABLEFERRY_OUTCOME_FILE";

  /** In place of a step: the connection to test, as JSON. */
  public static final String PROBE = "TABLEFERRY_PROBE";

  /** In place of a step: the {@link Migration} whose leftovers are to be removed, as JSON. */
  public static final String CLEAN = "TABLEFERRY_CLEAN";

  /** In place of a step: the {@link Migration} whose replication slot is to be checked, as JSON. */
  public static final String CHECK_SLOT = "TABLEFERRY_CHECK_SLOT";

  /** For a check: how many bytes of log the slot may retain. */
  public static final String MAX_RETAINED_BYTES = "TABLEFERRY_MAX_RETAINED_BYTES";

  /** For a check or a clean-up: the slot's name, if the operator knows it. */
  public static final String SLOT = "TABLEFERRY_SLOT";

  /** With the value {@code json}, each line of the log is an object. */
  public static final String LOG_FORMAT = "TABLEFERRY_LOG_FORMAT";

  /**
   * For the launcher: a folder whose jars, and those of its subfolders, go first on the class path.
   */
  public static final String JARS_FOLDER = "TABLEFERRY_JARS";

  /** A file of certificate authorities to trust besides Java's own. */
  public static final String CA_BUNDLE = "TABLEFERRY_CA_BUNDLE";

  /** The file krb5.conf, under the name that Kerberos' own tools give it. */
  public static final String KERBEROS_CONFIG = "KRB5_CONFIG";

  private PodContract() {}
}
