package io.tableferry.worker.support.jdbc.write;

import io.tableferry.worker.model.Inherits;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.CreatedParts;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lets the source's rows into a table although they break a check that Tableferry created there.
 * The source has accepted these rows, so either it has dropped or changed the check, or it has
 * never validated it. The check is dropped for the write, and an unvalidated one is added again
 * afterwards. All of it commits with the write, or not at all.
 */
final class CheckRemovals {
  private record Removal(TableName table, CreatedParts created, TablePart check) {}

  private final DirectTarget target;
  private final Set<Removal> removals = new LinkedHashSet<>();

  CheckRemovals(DirectTarget target) {
    this.target = target;
  }

  /** Schedules the drop of the check that the error names. False if there is no new one to drop. */
  boolean add(TableName table, Optional<SQLException> error) {
    String message =
        error
            .filter(violation -> String.valueOf(violation.getSQLState()).startsWith("23"))
            .flatMap(violation -> String.valueOf(violation.getMessage()).lines().findFirst())
            .orElse("");
    if (message.isEmpty()) {
      return false;
    }
    return removals.addAll(find(table, message).toList());
  }

  /** An inherited check can be dropped only after the parents' check, so those come first. */
  private Stream<Removal> find(TableName table, String message) {
    return CreatedParts.of(target, table).stream()
        .flatMap(
            created ->
                Stream.concat(
                    Inherits.parents(created.creator().plan()).stream()
                        .flatMap(parent -> find(parent, message)),
                    created.present(Rules.CHECKS).stream()
                        .filter(check -> names(message, check))
                        .map(check -> new Removal(table, created, check))));
  }

  /** The quotation marks depend on the language of the server's messages. */
  private static boolean names(String message, TablePart check) {
    return Pattern.compile("[\"«»„“]\\h?" + Pattern.quote(check.name()) + "\\h?[\"«»“”]")
        .matcher(message)
        .find();
  }

  List<TableName> tables() {
    return removals.stream().map(Removal::table).distinct().toList();
  }

  /** Call it in the write's transaction, before the write. */
  void drop() {
    for (Removal removal : removals) {
      target.session.execute(
          "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s"
              .formatted(
                  target.dialect.quote(removal.table()),
                  target.dialect.quote(removal.check().name())));
    }
  }

  /** Call it in the write's transaction, after the write. */
  void finish() {
    for (Removal removal : removals) {
      TablePart check = removal.check();
      TableParts parts = target.parts(removal.created().creator().plan());
      if (check.has(Rules.UNVALIDATED)) {
        parts
            .ddl(check)
            .afterLoad(removal.table(), check, parts.plan())
            .forEach(target.session::execute);
      } else {
        target
            .ledger()
            .runOnceLog()
            .record(CreatedParts.Loss.Outgrown.of(removal.created().creator(), check));
      }
    }
  }
}
