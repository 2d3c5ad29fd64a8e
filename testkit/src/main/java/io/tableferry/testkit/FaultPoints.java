package io.tableferry.testkit;

/**
 * The text by which a {@link FaultProxy} recognizes each of the worker's statements. When a
 * statement's wording changes, change it here. These are strings so that annotations can use them.
 */
public final class FaultPoints {
  // The ledger
  public static final String STORE_PLAN = "table_plan) SELECT";
  public static final String READ_MEMBERS = "SELECT members FROM";
  public static final String STORE_RECEIPT = "row_count, digest) SELECT";
  public static final String SET_COPY_STATE = "SET copy_state";
  public static final String REPLACE_PROOF = "AND proof =";
  public static final String ADVANCE_BATCH = "SET batch_no";
  public static final String UPDATE_SYNC_ENTRY = "SET entry_text";
  public static final String FENCE_LEGACY_SYNC = "SET entry_value = 'moved'";
  public static final String RECORD_SYNC_CLEANUP = "tidied";

  // Sources
  public static final String COUNT_SOURCE = "SELECT count(*)";
  public static final String POSTGRES_READ = "COPY (SELECT";
  public static final String POSTGRES_READ_PAGE_RANGE = "\"ctid\" >= ";
  public static final String POSTGRES_BEGIN_SNAPSHOT = "SET LOCAL idle_in_transaction";
  public static final String SQL_SERVER_CREATE_SNAPSHOT = "AS SNAPSHOT OF";
  public static final String SQL_SERVER_READ_WRITE_COUNT = "user_updates";

  // Targets
  public static final String POSTGRES_LOAD = "FROM STDIN";
  public static final String POSTGRES_READ_BACK = "TO STDOUT";
  public static final String POSTGRES_CHECK_CONSTRAINTS = "SET CONSTRAINTS ALL IMMEDIATE";
  public static final String POSTGRES_VALIDATE_CONSTRAINT = "VALIDATE CONSTRAINT";
  public static final String SQL_SERVER_LOAD = "INSERT BULK";
  public static final String WAREHOUSE_LOAD = "COPY INTO";
  public static final String SYNAPSE_CREATE_CREDENTIAL = "CREATE DATABASE SCOPED";
  public static final String SYNAPSE_CREATE_EXTERNAL_TABLE = "CREATE EXTERNAL TABLE";
  public static final String SYNAPSE_CTAS = "AS SELECT CAST";
  public static final String SYNAPSE_FIRST_ROWS_TABLE = "_rows0]";
  public static final String SYNAPSE_COMBINE_PARTITIONS = ") parts";
  public static final String SYNAPSE_SWITCH = "SWITCH TO";
  public static final String SYNAPSE_FENCE = "_fenced";
  public static final String SYNAPSE_RENAME_OLD_TABLE = "_aside]";
  public static final String FABRIC_RENAME_OLD_TABLE = "_aside'";
  public static final String FABRIC_PUBLISH = "WHERE 1 = 0";

  // Blob storage
  public static final String CLAIM_BLOB = "x-ms-meta-digest";

  private FaultPoints() {}
}
