package io.tableferry.worker.support.jdbc.write;

import io.tableferry.contract.MigrationException;
import io.tableferry.contract.Reason;
import io.tableferry.worker.model.TableCopy;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.CreatedParts;
import io.tableferry.worker.spi.CreatedParts.Loss;
import io.tableferry.worker.spi.RunOnceLog;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives a verified work table its parts. If the target refuses one, the ledger records it as left
 * behind, and the table is published without it.
 */
final class PartBuilder {
  private final DirectTarget target;
  private final TableCopy copy;
  private final TableParts parts;
  private final TableName work;
  private final RunOnceLog log;

  PartBuilder(DirectTarget target, TableCopy copy) {
    this.target = target;
    this.copy = copy;
    parts = target.parts(copy.plan());
    work = copy.workTable(target.ledgerSchema);
    log = target.ledger.runOnceLog();
  }

  void run() {
    List<List<TablePart>> groups = groups();
    if (groups.isEmpty()) {
      return;
    }
    CreatedParts earlier = new CreatedParts(copy, log.done(copy.runOnceScope()), List.of());
    for (List<TablePart> group : groups) {
      boolean begunSingly =
          group.stream()
              .anyMatch(
                  part ->
                      earlier.whyLost(part).isPresent()
                          || earlier.doneEntries().contains(creationOf(part).id()));
      if (group.size() == 1 || begunSingly || !buildTogether(group)) {
        group.stream().filter(part -> earlier.whyLost(part).isEmpty()).forEach(this::build);
      }
    }
  }

  /** Quick parts that follow each other share a transaction, which saves round trips. */
  private List<List<TablePart>> groups() {
    List<List<TablePart>> groups = new ArrayList<>();
    boolean joins = false;
    for (TablePart part : parts.all()) {
      if (!statements(part).isEmpty()) {
        boolean quick = parts.ddl(part).isQuick();
        if (!quick || !joins) {
          groups.add(new ArrayList<>());
        }
        groups.get(groups.size() - 1).add(part);
        joins = quick;
      }
    }
    return groups;
  }

  private boolean buildTogether(List<TablePart> group) {
    try {
      once(CreatedParts.entry(copy, "Created with others", group.get(0)), group);
      return true;
    } catch (MigrationException e) {
      if (!target.refused(e)) {
        throw e;
      }
      return false;
    }
  }

  private void build(TablePart part) {
    try {
      once(creationOf(part), List.of(part));
    } catch (MigrationException e) {
      if (!target.refused(e) || parts.ddl(part).required(part)) {
        throw e;
      }
      Loss loss = e.reason() == Reason.ValueDoesNotFit ? Loss.Broken : Loss.Refused;
      log.record(loss.of(copy, part));
    }
  }

  private void once(RunOnceLog.Entry entry, List<TablePart> group) {
    target.session.forgetError();
    log.sql()
        .orElseThrow()
        .once(
            entry, () -> group.forEach(part -> statements(part).forEach(target.session::execute)));
  }

  private RunOnceLog.Entry creationOf(TablePart part) {
    return CreatedParts.entry(copy, "Created", part);
  }

  private List<String> statements(TablePart part) {
    return parts.ddl(part).afterLoad(work, part, copy.plan());
  }
}
