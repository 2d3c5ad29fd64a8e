package io.tableferry.worker.contract;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Copies values of many types in one migration, each in its own row. It checks each value as the
 * target server prints it, and shares no code with the worker.
 */
final class Trip {
  private Trip() {}

  /**
   * A test value.
   *
   * @param literal the source's SQL for it
   * @param odd whether some target cannot store it exactly
   */
  record Value(String literal, String text, boolean odd) {
    static Value of(Object text) {
      return new Value("'" + text + "'", text.toString(), false);
    }

    Value oddIf(boolean condition) {
      return new Value(literal, text, condition);
    }
  }

  record Typed(String declaration, Shown shown, List<Value> values) {}

  /** How to select a value as text, and how to normalize that text for comparison. */
  enum Shown {
    TRUTH("%s::int", "%s", text -> text),
    WHOLE("%s::int8", "%s", text -> text),
    NUMBER(
        "%s::numeric::text",
        "%s",
        text ->
            text.matches("NaN|-?Infinity")
                ? text
                : new BigDecimal(text).stripTrailingZeros().toString()),
    REAL("%s::text", "%s", text -> Float.toHexString(Float.parseFloat(text))),
    DOUBLE("%s::text", "%s", text -> Double.toHexString(Double.parseDouble(text))),
    TEXT("%s::text", "CAST(%s AS nvarchar(max))", text -> text),
    PADDED("%s::text", "%s", text -> text.replaceFirst(" +\\z", "")),
    BYTES("encode(%s, 'hex')", "%s", Ascii::toLowerCase),
    GUID("%s::text", "%s", Ascii::toLowerCase),
    TEMPORAL("%s::text", "CONVERT(nvarchar(40), %s, 121)", Shown::withoutEndingZeros),
    INSTANT(
        "(%s AT TIME ZONE 'UTC')::text || ' +00:00'",
        "CONVERT(nvarchar(40), CAST(%s AS datetimeoffset(7)), 121)", Shown::withoutEndingZeros);

    private final String postgres;
    private final String sqlServer;

    @SuppressWarnings("ImmutableEnumChecker") // the functions have no state
    private final UnaryOperator<String> canonical;

    Shown(String postgres, String sqlServer, UnaryOperator<String> canonical) {
      this.postgres = postgres;
      this.sqlServer = sqlServer;
      this.canonical = canonical;
    }

    private static String withoutEndingZeros(String time) {
      return time.replaceFirst("(\\.\\d*?)0+\\b", "$1").replaceFirst("\\.(?!\\d)", "");
    }
  }

  /** Fails unless each value arrived exactly or was rejected. Returns the rejected values. */
  static List<Value> refusedOf(Scenario it, List<Typed> types) {
    fillSource(it, types);
    it.spec.put("maxRejectedRows", "1000");
    Outcome outcome = it.run("name: t").assertSucceeded();

    Map<Integer, List<String>> arrived = readTarget(it, types);
    List<Value> refused = new ArrayList<>();
    int id = 0;
    for (int column = 0; column < types.size(); column++) {
      Typed type = types.get(column);
      for (Value value : type.values()) {
        List<String> row = arrived.remove(id++);
        if (row == null) {
          refused.add(value);
        } else {
          assertThat(Optional.ofNullable(row.set(column, null)).map(type.shown().canonical))
              .as("%s %.100s", type.declaration(), value.literal())
              .hasValue(type.shown().canonical.apply(value.text()));
          assertThat(row).containsOnlyNulls();
        }
      }
    }
    assertThat(arrived).isEmpty();
    assertThat(outcome.out())
        .contains(refused.isEmpty() ? id + " rows" : refused.size() + " rejected");
    return refused;
  }

  private static void fillSource(Scenario it, List<Typed> types) {
    it.source.createTable(
        it.inSource("t"),
        IntStream.range(0, types.size())
            .mapToObj(
                column -> it.source.quote("c" + column) + " " + types.get(column).declaration())
            .collect(joining(", ", it.source.quote("id") + " int, ", "")));
    AtomicInteger ids = new AtomicInteger();
    List<String> inserts = new ArrayList<>();
    for (int column = 0; column < types.size(); column++) {
      inserts.add(
          "INSERT INTO %s (%s, %s) VALUES %s"
              .formatted(
                  it.inSource("t"),
                  it.source.quote("id"),
                  it.source.quote("c" + column),
                  types.get(column).values().stream()
                      .map(value -> "(" + ids.getAndIncrement() + ", " + value.literal() + ")")
                      .collect(joining(", "))));
    }
    it.source.database().execute(inserts.toArray(String[]::new));
  }

  private static Map<Integer, List<String>> readTarget(Scenario it, List<Typed> types) {
    boolean postgres = it.target.database().type().equals("PostgreSQL");
    String list =
        IntStream.range(0, types.size())
            .mapToObj(
                column -> {
                  Shown shown = types.get(column).shown();
                  return (postgres ? shown.postgres : shown.sqlServer).formatted("c" + column);
                })
            .collect(joining(", "));
    return it.target.database().query("SELECT id, " + list + " FROM " + it.inTarget("t")).stream()
        .collect(
            Collectors.toMap(
                row -> Integer.valueOf(row.get(0)), row -> row.subList(1, row.size())));
  }
}
