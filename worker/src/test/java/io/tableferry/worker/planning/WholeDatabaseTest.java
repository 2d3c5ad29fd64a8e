package io.tableferry.worker.planning;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import io.tableferry.testkit.Database;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Wildcards for schemas, targetSchema and target.names. In SQL and specs, @ is a unique prefix. */
@Tag("slow")
class WholeDatabaseTest {
  private final Database database = Postgres.SERVER.database();
  private Scenario it;

  @BeforeEach
  void begin(@TempDir Path folder) {
    it = new Scenario(Postgres.SERVER, Postgres.SERVER, folder);
  }

  @Test
  void copiesEverySchemaUnderItsMappedName() throws IOException {
    execute(
        """
        CREATE SCHEMA "@In Sales"; CREATE SCHEMA "@In Parts"; CREATE SCHEMA "@In Hr"; CREATE SCHEMA "@In Audit";
        CREATE SEQUENCE "@In Sales"."InvoiceNo" START 70;
        CREATE TABLE "@In Hr"."Staff" ("StaffID" int CONSTRAINT "PK_Staff" PRIMARY KEY, "Secret" text);
        CREATE TABLE "@In Sales"."Order Lines" ("LineID" serial PRIMARY KEY, "UnitPrice" int,
          "StaffID" int CONSTRAINT "FK_SoldBy" REFERENCES "@In Hr"."Staff");
        CREATE INDEX "IX_UnitPrice" ON "@In Sales"."Order Lines" ("UnitPrice");
        CREATE TABLE "@In Sales"."Log" (n int) PARTITION BY RANGE (n);
        CREATE TABLE "@In Parts"."Log1" PARTITION OF "@In Sales"."Log" DEFAULT;
        CREATE TABLE "@In Audit"."Trail" (n int);
        INSERT INTO "@In Hr"."Staff" VALUES (1, 'x');
        INSERT INTO "@In Sales"."Order Lines" VALUES (DEFAULT, 5, 1)""");
    String tables =
        """
        {schema: "@In *", name: "*", exclude: ["*Audit.*"], columns: [{name: Secret, omit: true}]},
        {schema: "@In Hr", name: Staff, targetSchema: "@People", targetName: TheStaff,
          columns: [{name: StaffID, targetName: ID}]}""";

    command("run", "SnakeCase", tables).assertSucceeded();

    assertThat(
            column(
                """
                SELECT substr(nspname, length('@') + 1) || '.' || relname FROM pg_class c
                JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname ~ '^@(in_|People)'"""))
        .containsExactlyInAnyOrder(
            "People.TheStaff",
            "People.pk_staff",
            "in_parts.log1",
            "in_sales.invoice_no",
            "in_sales.log",
            "in_sales.order_lines",
            "in_sales.order_lines_pkey",
            "in_sales.order_lines_line_id_seq",
            "in_sales.ix_unit_price");
    assertThat(column("SELECT s::text FROM \"@People\".\"TheStaff\" s")).containsExactly("(1)");
    assertThat(
            column(
                """
                SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
                WHERE conrelid = '@in_sales.order_lines'::regclass AND contype = 'f'"""))
        .containsExactly(
            named("fk_sold_by FOREIGN KEY (staff_id) REFERENCES \"@People\".\"TheStaff\"(\"ID\")"));
    assertThat(column("SELECT nextval('@in_sales.invoice_no')")).containsExactly("70");
    command("verify", "SnakeCase", tables).assertSucceeded();

    // The run has left its ledger in this database, which is the source too.
    assertThat(command("plan", "Keep", "{schema: '" + it.ledgerSchema + "*', name: '*'}").out())
        .contains("the pattern matches no table");
  }

  @Test
  void refusesClashesAndSuggestsNames() throws IOException {
    execute(
        """
        CREATE SCHEMA "@A"; CREATE SEQUENCE "@A"."NextNo"; CREATE SEQUENCE "@A".next_no;
        CREATE TABLE "@A"."OrderLine" (n int); CREATE TABLE "@A".order_line (n int);
        CREATE TABLE "@A".prices ("UnitPrice" int, unit_price int);
        CREATE TABLE "@A".staff (surname text);
        CREATE SCHEMA "@a"; CREATE TABLE "@a".other (n int)""");

    Outcome outcome =
        command(
            "plan",
            "SnakeCase",
            """
            {schema: "@A", name: "*", targetSchema: "@out"}, {schema: "@A", name: pirces},
            {schema: "@A", name: staff, columns: [{name: surnme, omit: true}]},
            {schema: "@a", name: other}, {schema: "@Ax", name: "*"}""");

    assertThat(outcome.out() + outcome.err())
        .contains(
            "would be copied into it",
            "both UnitPrice and unit_price in its column unit_price",
            "gives this name to both sequences",
            named("gives this name to both @A and @a"),
            "Did you mean prices?",
            "Did you mean surname?",
            named("Did you mean @A?"));
  }

  @Test
  void aWildcardGivesIncrementalToEachTable() throws IOException {
    execute(
        """
        CREATE SCHEMA "@In 1"; CREATE TABLE "@In 1"."A" ("RowNo" int PRIMARY KEY);
        CREATE SCHEMA "@In 2"; CREATE TABLE "@In 2"."A" ("RowNo" int PRIMARY KEY);
        INSERT INTO "@In 1"."A" VALUES (1); INSERT INTO "@In 2"."A" VALUES (1)""");
    it.mode = "Upsert";
    it.targetOptions = ", onSchemaChange: AddColumns";
    String tables = "{schema: '@In *', name: A, incremental: {column: RowNo, lookback: '0'}}";
    command("run", "SnakeCase", tables).assertSucceeded();
    execute(
        """
        ALTER TABLE "@In 2"."A" ADD "NewText" text; INSERT INTO "@In 2"."A" VALUES (2, 'x')""");

    command("run --now", "SnakeCase", tables).assertSucceeded();

    assertThat(column("SELECT row_no, new_text FROM @in_2.a"))
        .containsExactlyInAnyOrder("1|<null>", "2|x");
  }

  private Outcome command(String command, String names, String tables) throws IOException {
    Path manifest = it.manifest();
    Files.writeString(
        manifest,
        Files.readString(manifest)
            .replace("schema: " + it.targetSchema, "names: " + names)
            .replace("tables: []", "tables: [" + named(tables).replace('\n', ' ') + "]"));
    return Outcome.ofCli(
        ObjectArrays.concat((command + " -f").split(" ", -1), manifest.toString()));
  }

  private void execute(String sql) {
    database.execute(named(sql));
  }

  private List<String> column(String sql) {
    return it.targetQuery(named(sql));
  }

  private String named(String text) {
    return text.replace("@", it.sourceSchema + "_");
  }
}
