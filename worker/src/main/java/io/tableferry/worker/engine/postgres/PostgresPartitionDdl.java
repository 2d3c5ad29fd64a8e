package io.tableferry.worker.engine.postgres;

import static java.util.stream.Collectors.joining;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.model.TablePart;
import io.tableferry.worker.model.TablePartition;
import io.tableferry.worker.model.TablePlan;
import io.tableferry.worker.support.jdbc.Session;
import io.tableferry.worker.support.jdbc.write.PartDdl;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Creates a table with its partitions.
 *
 * <p>A work table's partitions are in its schema and have its prefix, so they hold no name that
 * anyone wants, and are dropped with it. The publish moves and renames them. Each level also has a
 * spare DEFAULT partition, for rows of a partition that the source gains after planning. The
 * publish drops it if it is empty.
 */
record PostgresPartitionDdl(Session session) implements PartDdl {
  private static final String SPARE = "d";

  @Override
  public String afterColumns(TablePart part) {
    return partitionBy(TablePartition.of(part));
  }

  @Override
  public List<String> withTable(TableName table, TablePart part, TablePlan plan) {
    TablePartition tree = TablePartition.of(part);
    boolean work = !table.equals(plan.target());
    List<String> statements = new ArrayList<>();
    if (!work) {
      tree.all()
          .map(each -> each.name().schema())
          .filter(schema -> !schema.equals(table.schema()))
          .distinct()
          .forEach(
              schema ->
                  new PartitionNames(session).createSchema(schema).ifPresent(statements::add));
    }
    createPartitions(table, tree, work, statements);
    return work ? List.of(String.join("; ", statements)) : statements;
  }

  private void createPartitions(
      TableName table, TablePartition node, boolean work, List<String> statements) {
    String create = "CREATE TABLE %s PARTITION OF %s %s";
    for (int number = 0; number < node.partitions().size(); number++) {
      TablePartition partition = node.partitions().get(number);
      TableName name = work ? below(table, number) : partition.name();
      statements.add(
          create.formatted(quote(name), quote(table), partition.bound() + partitionBy(partition)));
      createPartitions(name, partition, work, statements);
    }
    if (work && node.lacksDefault()) {
      statements.add(
          create.formatted(quote(below(table, SPARE)), quote(table), TablePartition.DEFAULT));
    }
  }

  private static TableName below(TableName work, Object suffix) {
    return new TableName(work.schema(), work.name() + "_" + suffix);
  }

  /** The server takes a column in parentheses as the column itself. */
  static String partitionBy(TablePartition node) {
    TablePartition.Key key = node.key();
    return key == null
        ? ""
        : " PARTITION BY "
            + key.method()
            + key.parts().stream()
                .map(part -> part.matches("\"[^\"]+\"") ? part : "(" + part + ")")
                .collect(joining(", ", " (", ")"));
  }

  @Override
  public List<String> atPublish(TableName workTable, TablePart part, TablePlan plan) {
    PartitionNames renames = new PartitionNames(session);
    new PostgresLayouts(session)
        .tree(plan.target())
        .ifPresent(made -> namePartitions(workTable, made, TablePartition.of(part), renames));
    return renames.request().stream().toList();
  }

  private void namePartitions(
      TableName work, TablePartition made, TablePartition planned, PartitionNames renames) {
    Map<TableName, TablePartition> byName =
        made.partitions().stream()
            .collect(Collectors.toMap(TablePartition::name, Function.identity()));
    for (int number = 0; number < planned.partitions().size(); number++) {
      TablePartition partition = byName.get(below(work, number));
      if (partition != null) {
        TablePartition wanted = planned.partitions().get(number);
        renames.table(partition, wanted);
        namePartitions(partition.name(), partition, wanted, renames);
      }
    }
    TablePartition spare = byName.get(below(work, SPARE));
    if (spare != null && session.exists("SELECT 1 FROM " + quote(spare.name()) + " LIMIT 1")) {
      renames.table(spare, planned.newDefault());
    } else if (spare != null) {
      renames.add("DROP TABLE " + quote(spare.name()));
    }
  }

  private String quote(TableName table) {
    return session.dialect().quote(table);
  }
}
