package io.tableferry.worker.engine.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.RouteTest;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.contract.TestServer;
import io.tableferry.worker.engine.postgres.Postgres;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import microsoft.sql.Vector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The types that only SQL Server has. The last two need its version of 2025, or Azure SQL. */
@Tag("slow")
class SqlServerOwnTypesTest extends RouteTest {
  private static final String COLUMNS =
      "h hierarchyid, m geometry, g geography, j json, v vector(3)";
  private static final String POINT = "E6100000010C000000000000F03F0000000000000040";

  @TempDir Path folder;

  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  /** The vector's first number needs nine digits. */
  private static void fill(Scenario scenario) {
    scenario.sourceTable(
        "t",
        COLUMNS,
        "'/1/-3.5/', 0x%1$s, 0x%1$s, N'{\"a\":[1,\"語\"]}', '[10.0000105, -3.4028235e38, 0]'"
            .formatted(POINT));
    scenario.source.insert(scenario.inSource("t"), List.of("NULL, NULL, NULL, NULL, NULL"));
  }

  @Test
  void keepTheirTypeAndValue() throws SQLException {
    fill(it);

    it.run("name: t").assertSucceeded();

    assertThat(
            it.targetQuery(
                "SELECT CAST(h AS nvarchar(4000)), CAST(m AS varbinary(max)), CAST(g AS varbinary(max)), CAST(j AS nvarchar(max)) FROM "
                    + it.inTarget("t")))
        .containsExactlyInAnyOrder(
            "/1/-3.5/|%1$s|%1$s|{\"a\":[1,\"語\"]}".formatted(POINT), "<null>|<null>|<null>|<null>");
    String shape =
        "SELECT user_type_id, max_length FROM sys.columns WHERE object_id = OBJECT_ID('%s') ORDER BY column_id";
    assertThat(it.targetQuery(shape.formatted(it.inTarget("t"))))
        .isEqualTo(it.targetQuery(shape.formatted(it.inSource("t"))));
    try (Connection connection = target().database().connect();
        Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery("SELECT v FROM " + it.inTarget("t") + " WHERE v IS NOT NULL")) {
      assertThat(row.next()).isTrue();
      assertThat(row.getObject(1, Vector.class).getData())
          .containsExactly(Float.valueOf("10.0000105"), -Float.MAX_VALUE, 0f);
    }
  }

  @Test
  void becomeTextOrBytesElsewhere() {
    Scenario across = new Scenario(source(), Postgres.SERVER, folder);
    fill(across);

    assertThat(across.run("name: t").assertSucceeded().out())
        .contains("column m (geometry into bytea)", "AsTextZM");

    assertThat(across.targetRows("t"))
        .containsExactlyInAnyOrder(
            "/1/-3.5/|\\x%1$s|\\x%1$s|{\"a\":[1,\"語\"]}|[10.0000105,-3.4028235E38,0.0]"
                .formatted(Ascii.toLowerCase(POINT)),
            "<null>|<null>|<null>|<null>|<null>");
  }

  @Test
  void computedColumnsAndRowversionsOnBothSidesAreLeftToTheTarget() {
    String columns = "id int, w int, area AS w * h PERSISTED, h int, rv rowversion";
    it.sourceTable("tile", columns);
    source()
        .database()
        .execute(
            "INSERT INTO " + it.inSource("tile") + " (id, w, h) VALUES (1, 3, 5), (2, 4, NULL)");
    it.targetTable("tile", columns);

    assertThat(it.run("name: tile").assertSucceeded().out())
        .contains("column area is made by the target", "column rv is made by the target");

    assertThat(it.targetQuery("SELECT id, w, area, h FROM " + it.inTarget("tile")))
        .containsExactlyInAnyOrder("1|3|15|5", "2|4|<null>|<null>");
  }

  @Test
  void planningForeseesWhatPostgresWouldRefuse() {
    Scenario across = new Scenario(source(), Postgres.SERVER, folder);
    across.sourceTable(
        "t",
        "a datetime2, b datetime2, c datetime2(6), d datetime, z datetimeoffset(3), s nvarchar(9), r datetime2");
    across.sourceTable("u", "s nvarchar(9)");

    Outcome outcome =
        across.run("name: t, columns: [{name: r, allow: [Round]}]", "name: u").assertSucceeded();

    assertThat(outcome.out().lines().filter(line -> line.contains("would stop")))
        .satisfiesExactlyInAnyOrder(
            note ->
                assertThat(note)
                    .contains("columns a, b (datetime2(7) into timestamp(6))", "allow Round"),
            note -> assertThat(note).contains("column z (", "allow DropOffset"),
            note -> assertThat(note).contains("type nvarchar", "U+0000"));
  }
}
