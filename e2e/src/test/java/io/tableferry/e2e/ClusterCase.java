package io.tableferry.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A namespace, a PostgreSQL source with a small table, and an empty PostgreSQL target. */
@Tag("cluster")
abstract class ClusterCase {
  static final String PEOPLE = "tables: [{schema: hr, name: people}]";

  @RegisterExtension final Namespace namespace = new Namespace();
  final Database source = PostgresServer.shared().newDatabase();
  final Database target = PostgresServer.shared().newDatabase();
  final RuntimeManifest runtime =
      new RuntimeManifest().with("source", source).with("target", target);

  ClusterCase() {
    source.execute(
        "CREATE SCHEMA hr",
        "CREATE TABLE hr.people (id int PRIMARY KEY, name varchar(40))",
        "INSERT INTO hr.people SELECT n, 'person ' || n FROM generate_series(1, 300) n",
        "ANALYZE hr.people");
  }

  void assertPeopleArrived(Database in) {
    String rows = "SELECT id, name FROM hr.people ORDER BY id";
    assertThat(in.query(rows)).isNotEmpty().isEqualTo(source.query(rows));
  }

  static String message(JsonNode status) {
    return status.at("/conditions/0/message").asText();
  }

  List<String> targetTables() {
    return tablesOf(target);
  }

  static List<String> tablesOf(Database database) {
    return database.column(
        "SELECT schemaname || '.' || tablename FROM pg_tables WHERE tableowner = current_user");
  }
}
