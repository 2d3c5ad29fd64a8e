package io.tableferry.worker.support.jdbc.write;

import static java.util.Objects.requireNonNull;

import io.tableferry.worker.model.Inherits;
import io.tableferry.worker.model.Rules;
import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.spi.CreatedParts;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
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

  /** The failure of the write that each check has refused. */
  private final Map<Removal, RuntimeException> failures = new HashMap<>();

  CheckRemovals(DirectTarget target) {
    this.target = target;
  }

  /** Schedules the drop of the check that the error names. False if there is no new one to drop. */
  boolean add(TableName table, Optional<SQLException> error, RuntimeException failure) {
    String message =
        error
            .filter(violation -> String.valueOf(violation.getSQLState()).startsWith("23"))
            .flatMap(violation -> String.valueOf(violation.getMessage()).lines().findFirst())
            .orElse("");
    if (message.isEmpty()) {
      return false;
    }
    List<Removal> found = find(table, message).toList();
    found.forEach(removal -> failures.put(removal, failure));
    return removals.addAll(found);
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

  /**
   * Call it in the write's transaction, before the write. If a user has put another check under the
   * same name, it throws the write's failure again. To tell, it adds the created check for a
   * moment, without validation, since the server rewords a check's text.
   */
  void drop() {
    for (Removal removal : removals) {
      Optional<String> present = textOf(removal);
      if (present.isPresent()) {
        drop(removal);
        create(removal, removal.check().with(Rules.UNVALIDATED, ""));
        if (!textOf(removal).equals(present)) {
          throw requireNonNull(failures.get(removal));
        }
        drop(removal);
      }
    }
  }

  private void drop(Removal removal) {
    target.session.execute(
        "ALTER TABLE %s DROP CONSTRAINT %s"
            .formatted(
                target.dialect.quote(removal.table()),
                target.dialect.quote(removal.check().name())));
  }

  private Optional<String> textOf(Removal removal) {
    return target.alterer().orElseThrow().textOf(removal.table(), removal.check());
  }

  private void create(Removal removal, TablePart check) {
    TableParts parts = target.parts(removal.created().creator().plan());
    parts
        .ddl(check)
        .afterLoad(removal.table(), check, parts.plan())
        .forEach(target.session::execute);
  }

  /** One message for each check that stays dropped. */
  List<String> notes() {
    return removals.stream()
        .filter(removal -> !removal.check().has(Rules.UNVALIDATED))
        .map(
            removal ->
                "%s: check %s was dropped, as rows of the source now break it."
                    .formatted(removal.table(), removal.check().name()))
        .toList();
  }

  /** Call it in the write's transaction, after the write. */
  void finish() {
    for (Removal removal : removals) {
      TablePart check = removal.check();
      if (check.has(Rules.UNVALIDATED)) {
        create(removal, check);
      } else {
        target
            .ledger()
            .runOnceLog()
            .record(CreatedParts.Loss.Outgrown.of(removal.created().creator(), check));
      }
    }
  }
}
