package io.tableferry.worker.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** Checks a created table's keys by running statements against it, which works on every engine. */
public record CreatedTables(Scenario it) {
  /** In the statements, {@code $} stands for the schema. */
  public void inSource(String... statements) {
    it.source
        .database()
        .execute(
            Stream.of(statements)
                .map(sql -> sql.replace("$", it.source.quote(it.sourceSchema)))
                .toArray(String[]::new));
  }

  public void accept(String... statements) {
    it.target.database().execute(Stream.of(statements).map(this::inTarget).toArray(String[]::new));
  }

  /** Asserts that each statement violates a constraint in the target. */
  public void refuse(String... statements) {
    for (String sql : statements) {
      assertThatThrownBy(() -> accept(sql), sql)
          .cause()
          .isInstanceOfSatisfying(
              SQLException.class,
              error -> assertThat(error.getSQLState()).as(error.toString()).startsWith("23"));
    }
  }

  public List<String> query(String sql) {
    return it.targetQuery(inTarget(sql));
  }

  public String inTarget(String sql) {
    return sql.replace("$", it.target.quote(it.targetSchema));
  }

  /** The names of the indexes of a table, those of its keys among them. */
  public List<String> indexes(String table) {
    return it.targetQuery(
        (it.targetLogin.type().equals("PostgreSQL")
                ? "SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = %s::regclass"
                : "SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID(%s) AND index_id > 0")
            .formatted(it.target.literal(it.inTarget(table))));
  }

  /** The names of a table's validated foreign keys. */
  public List<String> foreignKeys(String table) {
    return it.targetQuery(
        (it.targetLogin.type().equals("PostgreSQL")
                ? "SELECT conname FROM pg_constraint WHERE conrelid = %s::regclass AND contype = 'f' AND convalidated"
                : "SELECT name FROM sys.foreign_keys WHERE parent_object_id = OBJECT_ID(%s) AND is_not_trusted = 0")
            .formatted(it.target.literal(it.inTarget(table))));
  }
}
