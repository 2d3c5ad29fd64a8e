package io.tableferry.worker.sync;

import io.tableferry.contract.Failure;
import io.tableferry.contract.Migration;
import io.tableferry.worker.model.LedgerJson;
import io.tableferry.worker.model.LedgerKeys;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.planning.TableSearch;
import io.tableferry.worker.spi.Ledger;
import java.util.List;
import java.util.stream.Stream;

/**
 * The tables that a plan step has passed to the Sync step.
 *
 * @param id random, and new for each plan
 * @param spec a hash of the spec, by which a worker of another run sees that the list is not its
 *     own
 * @param search a hash of the source tables that the spec matched
 * @param waiting tables of an earlier plan that this plan could not include. Their changes are
 *     kept.
 * @param problems why some tables could not be planned
 * @param problemCount the number of problems. An older ledger stores only the first few of them.
 */
public record SyncedTables(
    String id,
    String runId,
    String spec,
    String search,
    List<Member> members,
    List<Member> waiting,
    List<Failure> problems,
    int problemCount) {
  public static final SyncedTables NONE =
      new SyncedTables("", "", "", "", List.of(), List.of(), List.of(), 0);

  /** A synced table, identified by the copy that loads it. */
  public record Member(String tableKey, long epoch, TableName source) {
    public static Member of(TableCopy copy) {
      return new Member(copy.tableKey(), copy.epoch(), copy.plan().source());
    }

    /** The current state of this table's copy, or of a later copy that has replaced it. */
    public TableCopy copyIn(Ledger ledger) {
      return ledger.history(tableKey).stream()
          .filter(copy -> copy.epoch() == epoch)
          .findFirst()
          .orElseThrow()
          .latestReread(ledger::history);
    }
  }

  static String specOf(Migration migration) {
    return LedgerKeys.hash(List.of(LedgerJson.write(migration.spec().withoutLiveFields())));
  }

  static String searchOf(List<TableSearch.Wanted> tables) {
    return LedgerKeys.hash(
        tables.stream()
            .flatMap(table -> Stream.of(table.source().schema(), table.source().name()))
            .toList());
  }

  Stream<Member> all() {
    return Stream.concat(members.stream(), waiting.stream());
  }
}
