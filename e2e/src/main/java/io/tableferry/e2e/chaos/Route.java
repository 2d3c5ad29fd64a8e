package io.tableferry.e2e.chaos;

import static io.tableferry.e2e.chaos.Cue.Server.Azurite;
import static io.tableferry.e2e.chaos.Cue.Server.Source;
import static io.tableferry.e2e.chaos.Cue.Server.Target;
import static io.tableferry.testkit.FaultPoints.POSTGRES_LOAD;
import static io.tableferry.testkit.FaultPoints.POSTGRES_READ_BACK;
import static io.tableferry.testkit.FaultPoints.READ_MEMBERS;
import static io.tableferry.testkit.FaultPoints.SET_COPY_STATE;
import static io.tableferry.testkit.FaultPoints.SQL_SERVER_CREATE_SNAPSHOT;
import static io.tableferry.testkit.FaultPoints.SQL_SERVER_LOAD;
import static io.tableferry.testkit.FaultPoints.STORE_PLAN;
import static io.tableferry.testkit.FaultPoints.STORE_RECEIPT;
import static io.tableferry.testkit.FaultPoints.WAREHOUSE_LOAD;

import java.util.List;
import java.util.stream.Stream;

/**
 * A source, a target, and the moments between them at which a fault is worth having. All but
 * PostgreSQL are the stand-in.
 */
public enum Route {
  PostgresToPostgres,
  SqlServerToAzureSql,
  PostgresToSynapse;

  private static final List<Cue> LEDGER =
      List.of(
          new Cue(Target, "CREATE TABLE", 7, 4),
          new Cue(Target, STORE_PLAN, 2, 8),
          new Cue(Target, READ_MEMBERS, 3, 6),
          new Cue(Target, SET_COPY_STATE, 2, 4),
          new Cue(Target, SET_COPY_STATE, 2, 12),
          new Cue(Target, "DROP TABLE", 1, 2));

  /** The passages after a receipt are its reply, the commit, and the commit's reply. */
  private static final Cue RECEIPT = new Cue(Target, STORE_RECEIPT, 4, 4);

  private static final Cue READ_SHOP = new Cue(Source, "\"note\" FROM \"shop\"", 4, 2);

  List<Cue> cues() {
    List<Cue> own =
        switch (this) {
          case PostgresToPostgres ->
              List.of(
                  READ_SHOP,
                  new Cue(Target, POSTGRES_LOAD, 4, 4),
                  RECEIPT,
                  RECEIPT,
                  new Cue(Target, POSTGRES_READ_BACK, 2, 2));
          case SqlServerToAzureSql ->
              List.of(
                  new Cue(Source, SQL_SERVER_CREATE_SNAPSHOT, 1, 2),
                  new Cue(Source, "[note] FROM", 4, 2),
                  new Cue(Target, SQL_SERVER_LOAD, 4, 4),
                  RECEIPT,
                  RECEIPT);
          case PostgresToSynapse ->
              List.of(
                  READ_SHOP,
                  new Cue(Azurite, ".parquet", 4, 2),
                  new Cue(Azurite, "PUT /", 8, 2),
                  new Cue(Azurite, "DELETE /", 4, 2),
                  new Cue(Target, WAREHOUSE_LOAD, 2, 2));
        };
    return Stream.concat(LEDGER.stream(), own.stream()).toList();
  }

  boolean suffers(Fault fault) {
    return switch (fault) {
      case RestartAzurite -> this == PostgresToSynapse;
      // The stand-in's database snapshots would not survive, as a real server's do.
      case RestartSource -> this != SqlServerToAzureSql;
      default -> true;
    };
  }
}
