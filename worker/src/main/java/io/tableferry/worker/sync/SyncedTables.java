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
 * The tables that a plan step has given to the Sync step.
 *
 * @param id random; another plan has another
 * @param spec a hash of what the migration asked for, so that no worker of another run takes the
 *     roster for its own
 * @param search a hash of the source's tables that the spec matched
 * @param waiting tables of an earlier roster that this plan could not place. The source keeps their
 *     changes for now.
 * @param problems why some tables could not be planned
 * @param problemCount how many there were, since an older ledger has only the first few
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

  /** A table, by the copy that is, or is to be, its first load. */
  public record Member(String tableKey, long epoch, TableName source) {
    public static Member of(TableCopy copy) {
      return new Member(copy.tableKey(), copy.epoch(), copy.plan().source());
    }

    /** That copy as it stands now, or the one that has read the table again in its place. */
    public TableCopy copyIn(Ledger ledger) {
      return ledger.history(tableKey).stream()
          .filter(copy -> copy.epoch() == epoch)
          .findFirst()
          .orElseThrow()
          .latestReread(ledger::history);
    }
  }

  public static String specOf(Migration migration) {
    return LedgerKeys.hash(List.of(LedgerJson.write(migration.spec().withoutLiveFields())));
  }

  public static String searchOf(List<TableSearch.Wanted> tables) {
    return LedgerKeys.hash(
        tables.stream()
            .flatMap(table -> Stream.of(table.source().schema(), table.source().name()))
            .toList());
  }

  public Stream<Member> all() {
    return Stream.concat(members.stream(), waiting.stream());
  }
}
