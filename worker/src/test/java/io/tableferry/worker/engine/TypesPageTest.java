package io.tableferry.worker.engine;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.worker.engine.db2.Db2Types;
import io.tableferry.worker.engine.fabric.FabricTypes;
import io.tableferry.worker.engine.postgres.PostgresLimits;
import io.tableferry.worker.engine.postgres.PostgresTypes;
import io.tableferry.worker.engine.synapse.SynapseTypes;
import io.tableferry.worker.rows.Column;
import io.tableferry.worker.rows.Conversion;
import io.tableferry.worker.rows.Extreme;
import io.tableferry.worker.rows.ValueRule;
import io.tableferry.worker.spi.TypeMapping;
import io.tableferry.worker.spi.TypeTable;
import io.tableferry.worker.support.tsql.TSqlLimits;
import io.tableferry.worker.support.tsql.TSqlTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The tables in docs/reference/types.md are made from the engines' own. {@code ./dev types} writes
 * them.
 */
class TypesPageTest {
  private static final Path PAGE =
      Path.of(System.getProperty("tableferry.root"), "docs/reference/types.md");
  private static final String MARK = "<!-- ./dev types writes the rest of this page. -->\n";

  @Test
  void isUpToDate() throws IOException {
    String page = Files.readString(PAGE);
    String expected =
        page.substring(0, page.indexOf(MARK))
            + MARK
            + section("PostgreSQL", PostgresTypes.TABLE)
            + section("SQL Server", TSqlTypes.TABLE)
            + section("Db2", Db2Types.TABLE);
    if (Boolean.getBoolean("tableferry.writeTypes")) {
      Files.writeString(PAGE, expected);
    }

    assertThat(Files.readString(PAGE)).as("run ./dev types").isEqualTo(expected);
  }

  private static String section(String title, TypeTable engine) {
    return "\n## From %s\n\n| Type | PostgreSQL | SQL Server | Synapse | Fabric | Notes |\n|---|---|---|---|---|---|\n"
            .formatted(title)
        + engine.mappings().stream().map(mapping -> row(engine, mapping)).collect(joining());
  }

  private static String row(TypeTable engine, TypeMapping mapping) {
    String notes =
        (mapping.remark()
                + (mapping.warning().isEmpty() ? "" : " The plan says: " + mapping.warning()))
            .strip();
    if (mapping.travelsAs() == null) {
      return "| %s | refused | refused | refused | refused | %s |\n"
          .formatted(code(mapping.names()), notes);
    }
    String sizes = sizes(engine, mapping);
    Column source = example(engine, mapping, sizes);
    List<String> names = new ArrayList<>(mapping.names());
    names.set(0, names.get(0).replaceFirst("(?i)( with.*)?$", sizes + "$1"));
    Column postgres = new PostgresTypes(() -> 2).columnFor(source, engine);
    Column sqlServer = new TSqlTypes(null).columnFor(source, engine);
    FabricTypes fabricTypes = new FabricTypes(null, () -> false);
    Column fabric = fabricTypes.columnFor(source, engine);
    Column synapse = new SynapseTypes(null, plan -> true).columnFor(source, engine);
    return "| %s | %s | %s | %s | %s | %s |\n"
        .formatted(
            code(names),
            cell(mapping, source, postgres, PostgresLimits.of(postgres.type())),
            cell(
                mapping,
                source,
                sqlServer,
                engine == TSqlTypes.TABLE ? List.of() : TSqlLimits.of(sqlServer, null)),
            cell(mapping, source, synapse, TSqlLimits.of(synapse, null)),
            cell(mapping, source, fabric, fabricTypes.limitsOf(fabric)),
            notes);
  }

  /** Ten of anything, and the finest time. */
  private static String sizes(TypeTable engine, TypeMapping mapping) {
    return switch (mapping.sizes()) {
      case NONE -> mapping.name().equals("vector") ? "(10)" : "";
      case LENGTH -> "(10)";
      case DIGITS -> "(10,2)";
      case FRACTION -> "(" + finest(engine) + ")";
    };
  }

  private static int finest(TypeTable engine) {
    return engine == PostgresTypes.TABLE ? 6 : engine == TSqlTypes.TABLE ? 7 : 12;
  }

  private static Column example(TypeTable engine, TypeMapping mapping, String sizes) {
    int scale = mapping.sizes() == TypeMapping.Sizes.DIGITS ? 2 : finest(engine);
    String declaration =
        mapping.name().equals("rowversion")
            ? "binary(8)"
            : mapping.name().replaceFirst("( with.*)?$", sizes + "$1");
    return new Column("c", mapping.type(10, scale).orElseThrow(), true, declaration);
  }

  private static String cell(
      TypeMapping mapping, Column source, Column target, List<ValueRule> limits) {
    Conversion conversion = new Conversion(source, target, limits, Set.of());
    List<Extreme> implied =
        source.type().equals(target.type()) ? List.of() : Extreme.impliedBy(source.type());
    return code(List.of(target.declaration()))
        + Stream.concat(implied.stream(), mapping.extremes().stream())
            .filter(extreme -> conversion.refusal(extreme).isPresent())
            .map(extreme -> " ✗ " + words(extreme))
            .collect(joining());
  }

  private static String words(Extreme extreme) {
    return switch (extreme) {
      case ALL_DIGITS -> "more digits";
      case FINEST_FRACTION -> "finer";
      case OFFSET -> "offset";
      case NAN -> "NaN";
      case INFINITE_DATE -> "years";
      case HOUR_24 -> "24:00";
      case NUL_CHARACTER -> "U+0000";
    };
  }

  private static String code(List<String> names) {
    return names.stream().collect(joining("`, `", "`", "`"));
  }
}
