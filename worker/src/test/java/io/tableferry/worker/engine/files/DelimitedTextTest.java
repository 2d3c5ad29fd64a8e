package io.tableferry.worker.engine.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.Scenario;
import io.tableferry.worker.engine.postgres.Postgres;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Text as people save it, from a folder into PostgreSQL. */
class DelimitedTextTest {
  private static final String PEOPLE = "id int, full_name text(40), born date";
  private static final String CLEAN = "id,full_name,born\n1,Zoë,2001-02-03\n2,\"a,\"\"b\"\"\",\n";

  private FileScenario files;
  private Scenario it;

  @BeforeEach
  void start(@TempDir Path scratch) throws IOException {
    files = new FileScenario(Postgres.SERVER, scratch);
    it = files.it;
  }

  @Test
  void everyUsualFormLoadsLikeTheCleanOne() throws IOException {
    String semicolons = "id;full_name;born\n1;Zoë;2001-02-03\n2;\"a,\"\"b\"\"\";\n";
    List<byte[]> forms = new ArrayList<>();
    Stream.of(
            CLEAN,
            semicolons,
            semicolons.replace(';', '\t'),
            semicolons.replace(';', '|'),
            semicolons.replace(";", ", "),
            "\uFEFF" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace('\n', '\r'),
            CLEAN.strip(),
            "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
            "People,,\nExported: today, by me\n,,\n" + CLEAN,
            "sep=;\r\n" + semicolons,
            CLEAN.replace("id,full_name,born", " ID ,Full Name,\"BORN\""),
            CLEAN.replace("\n", ",\n"),
            "born,id,full_name\n 2001-02-03 00:00:00,1.0,Zoë\n\"\",\"2\",\"a,\"\"b\"\"\"\n")
        .forEach(text -> forms.add(text.getBytes(UTF_8)));
    forms.addAll(
        List.of(
            CLEAN.getBytes(UTF_16),
            ("\uFEFF" + CLEAN).getBytes(UTF_16LE),
            gzip(CLEAN),
            Bytes.concat(gzip(CLEAN.substring(0, 25)), gzip(CLEAN.substring(25)))));
    for (int form = 0; form < forms.size(); form++) {
      files.put("people/" + form + ".csv", forms.get(form));
    }
    files.put("people/empty.csv", "");
    files.put("people/header.csv", "id,full_name,born\n");
    files.put("people/_SUCCESS", "done");
    files.put("people/_temporary/0.csv", CLEAN);
    files.put("people2/0.csv", CLEAN);
    it.targetTable("t", PEOPLE);
    String table = "name: t, files: {path: people}, partitioning: {count: 3}";

    assertThat(files.cli("plan", table).assertSucceeded().out())
        .contains("3, by file", "the lines above the header of people/10.csv");
    assertThat(files.run(table).assertSucceeded().out()).contains("Unchanged");

    assertThat(it.targetQuery("SELECT *, count(*) FROM " + it.inTarget("t") + " GROUP BY 1, 2, 3"))
        .containsExactlyInAnyOrder(
            "1|Zoë|2001-02-03|" + forms.size(), "2|a,\"b\"|<null>|" + forms.size());
    files.cli("verify", table).assertSucceeded();
    files.run(table.replace("path: people", "path: people2")).assertFailed(Reason.NewRunIdNeeded);
  }

  @Test
  void whatCannotBeReadIsNamedByFileLineAndCauseButNotQuoted() throws IOException {
    String head = "id,full_name,born\n1,\"two\nlines\",\n";
    byte[] packed = gzip(head + "2,secret,\n".repeat(50_000));
    Map<String, byte[]> cases = new LinkedHashMap<>();
    Map.of(
            "line 4: a quote opens a field", head + "2,\"secret,\n3,c,\n",
            "line 4: a quoted field goes on", head + "2,\"a \"secret\" b\",\n",
            "line 4: the number of fields is 4, where 3", head + "2,secret, jr,\n",
            "line 4: the number of fields is 2, where 3", head + "Total,secret\n",
            "line 4: every field is empty", head + ",,\n",
            "line 4: it repeats the header", head + head,
            "line 4: column born has a value that is not a date", head + "2,secret,01/02/2024\n",
            "line 4: column id has a value that is not a whole number", head + "1.000,secret,\n",
            "line 4: column full_name has a value that", head + "2," + "secret".repeat(7) + ",\n",
            "files.header: false", "1,secret,2001-02-03\n")
        .forEach((words, text) -> cases.put(words, text.getBytes(UTF_8)));
    cases.put("looks like a row", ("1,secret,2001-02-03\n" + head).getBytes(UTF_8));
    cases.put(
        "line 4: it has bytes that are not text", (head + "2,secreté,\n").getBytes(ISO_8859_1));
    cases.put("UTF-16 without a byte-order mark", head.getBytes(UTF_16LE));
    cases.put("gzip data is cut short", Arrays.copyOf(packed, packed.length - 20));
    cases.put(
        "cut short or damaged",
        Bytes.concat(gzip(head), Arrays.copyOfRange(packed, 1, packed.length)));
    it.targetTable("t", PEOPLE);

    for (Map.Entry<String, byte[]> bad : cases.entrySet()) {
      files.put("bad.csv", bad.getValue());
      Outcome outcome = files.run("name: t, files: {path: bad.csv}");
      outcome.assertFailed(
          bad.getKey().contains("column") ? Reason.ValueDoesNotFit : Reason.UnreadableFile,
          "bad.csv",
          bad.getKey());
      assertThat(outcome.toString()).doesNotContain("secret");
    }
    assertThat(it.targetRows("t")).isEmpty();
  }

  @Test
  void theSpecGivesTypesAndSpellings() throws IOException {
    files.put(
        "all.csv",
        """
        n,d,f,r,b,x,u,t,ts,tz,s
        -9223372036854775808,1.5e-3,0.10000000000000001,0.1,Yes,0x00ff,{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11},9:05,0001-01-01T23:59:59.999999,2024-06-01 06:30:00Z,""
        1,,-Infinity,,,"",,,2024-02-29,2024-06-01 06:30+00,
        """);
    files.put(
        "de.txt",
        "ignored\n31.12.2024 23:59;1.234,5;Müller;NULL\n;;;\n01.02.2024;-0,25;;\"NULL\"\n"
            .getBytes(ISO_8859_1));
    files.put("us.csv", "at,note\n\"1/2/2024 3:04 pm\",\"\"\n");

    files
        .run(
            "name: a, files: {path: all.csv}, columns: "
                + typed(
                    "n bigint",
                    "d numeric(9,4)",
                    "f float8",
                    "r real",
                    "b boolean",
                    "x bytea",
                    "u uuid",
                    "t time",
                    "ts timestamp",
                    "tz timestamptz",
                    "s text"),
            "name: de, files: {path: de.txt, header: false, skipLines: 1, delimiter: ';', encoding: windows-1252, nullText: 'NULL', emptyRows: Skip, dateFormat: dd.MM.yyyy, decimalSeparator: ',', thousandsSeparator: '.'}, columns: "
                + typed("at timestamp", "amount numeric(9,2)", "who text", "note text"),
            "name: us, files: {path: us.csv, timestampFormat: 'M/d/yyyy h:mm a', quotedNulls: true}, columns: "
                + typed("at timestamp", "note text"))
        .assertSucceeded();

    assertThat(
            it.targetQuery(
                "SELECT n, d, f, r, b, x, u, t, ts, tz AT TIME ZONE 'UTC', s FROM "
                    + it.inTarget("a")))
        .containsExactlyInAnyOrder(
            "-9223372036854775808|0.0015|0.1|0.1|t|\\x00ff|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|09:05:00|0001-01-01 23:59:59.999999|2024-06-01 06:30:00|",
            "1|<null>|-Infinity|<null>|<null>|\\x|<null>|<null>|2024-02-29 00:00:00|2024-06-01 06:30:00|<null>");
    assertThat(it.targetRows("de"))
        .containsExactlyInAnyOrder(
            "2024-12-31 23:59:00|1234.50|Müller|<null>", "2024-02-01 00:00:00|-0.25||NULL");
    assertThat(it.targetRows("us")).containsExactly("2024-01-02 15:04:00|<null>");
    files
        .run("name: untyped, files: {path: all.csv}")
        .assertFailed(Reason.InvalidSpec, "does not guess them");
    it.spec.put("typeRules", "[{sourceType: text, targetType: 'varchar(20)'}]");
    files.run("name: untyped, files: {path: us.csv}").assertSucceeded();
    assertThat(it.targetRows("untyped")).containsExactly("1/2/2024 3:04 pm|");
  }

  @Test
  void lossesNeedLeaveAndRejectedRowsKeepTheirText() throws IOException {
    it.targetTable(
        "t", "id int PRIMARY KEY, n int, r real, day date", "1, 0, 0, NULL", "9, 9, 9, NULL");
    files.put("t.csv", "id,n,r,day\n1,2.5,16777217,2024-02-30\nx,1,1,\n3,3,3,2024-02-29\n");
    it.mode = "Upsert";
    String table =
        "name: t, files: {path: t.csv}, columns: [{name: n, allow: [Truncate]}, {name: day, allow: [ToNull]}%s]";

    files
        .run(table.formatted(""))
        .assertFailed(
            Reason.ValueDoesNotFit, "t.csv, line 2", "more digits than a float", "allow Round");
    it.spec.put("maxRejectedRows", "1");
    files.run(table.formatted(", {name: r, allow: [Round]}")).assertSucceeded();

    assertThat(it.targetQuery("SELECT id, n, r::bigint, day FROM " + it.inTarget("t")))
        .containsExactlyInAnyOrder("1|2|16777216|<null>", "3|3|3|2024-02-29", "9|9|9|<null>");
    assertThat(it.targetQuery("SELECT * FROM " + it.ledgerSchema + ".rejects"))
        .singleElement()
        .asString()
        .contains("t.csv, line 3", "\"id\":\"x\"");
  }

  @Test
  void whatWouldLoseDoubleOrAlterRowsStopsTheTable() throws IOException {
    it.targetTable("t", "id int, amount numeric(9,2), at timestamp, note text");
    String head = "id,amount,at,note\n";
    files.put("joined.csv", "id,amount\n1,2\n" + head + "2,3,,\n");
    files.put("above.csv", "1,2,,x,\n" + head);
    files.put("again.csv", "note\na\n\uFEFFnote\nb\n");
    files.put("comma.csv", "amount,note\n2,5,\n");
    files.put("time.csv", "id,at\n1,2024-12-31 23:59:58\n");
    files.put("linked/2024/a.csv", head + "1,2,,\n");
    Files.createSymbolicLink(files.folder.resolve("linked/latest"), Path.of("2024"));
    files.put("bare/a.csv", "a,secret\n");
    files.put("bare/b.csv", "b,secret too\n");
    files.put("rows.csv", "1,a\n2,b\n");
    String table = "name: t, files: {path: %s}";

    files.run(table.formatted("joined.csv")).assertFailed(Reason.UnreadableFile, "two headers");
    files.run(table.formatted("above.csv")).assertFailed(Reason.UnreadableFile, "looks like a row");
    files
        .run(table.formatted("again.csv"))
        .assertFailed(Reason.UnreadableFile, "line 3: it repeats");
    files
        .run(table.formatted("comma.csv, decimalSeparator: ','"))
        .assertFailed(Reason.UnreadableFile, "line 2: the number of fields");
    files
        .run(table.formatted("time.csv, timestampFormat: 'yyyy-MM-dd HH:mm:SS'"))
        .assertFailed(Reason.ValueDoesNotFit, "line 2", "does not read in full");
    files.run(table.formatted("linked")).assertFailed(Reason.InvalidSpec, "are one file");
    files
        .run(table.formatted("'linked/**.csv'"))
        .assertFailed(Reason.InvalidSpec, "between slashes");
    assertThat(
            files
                .run("name: bare, files: {path: bare}")
                .assertFailed(Reason.UnreadableFile, "may have no header")
                .err())
        .doesNotContain("secret");
    assertThat(it.targetRows("t")).isEmpty();

    it.spec.put("typeRules", "[{sourceType: text, targetType: text}]");
    files
        .run("name: bare, files: {path: rows.csv}")
        .assertFailed(Reason.UnreadableFile, "may be a row");
    files.run("name: named, files: {path: rows.csv}, columns: [{name: a}]").assertSucceeded();
    it.spec.remove("typeRules");

    files.run(table.formatted("linked//latest")).assertSucceeded();
    assertThat(it.targetRows("t")).containsExactly("1|2.00|<null>|<null>");
  }

  @Test
  void aFolderInThePathAndAShortYearFillTheirColumns() throws IOException {
    it.targetTable("t", "id int, day date, born date");
    files.put("d/region=eu/day=2025-03-04/0.csv", "id,born\n1,3/4/17\n2,12/31/50\n");

    files
        .run(
            "name: t, files: {path: d/region=eu/day=2025-03-04, dateFormat: M/d/yy, twoDigitYearsFrom: 1950}")
        .assertSucceeded();

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder("1|2025-03-04|2017-03-04", "2|2025-03-04|1950-12-31");
  }

  @Test
  void jsonIsLoadedIntoJsonbAndVerified() throws IOException {
    it.targetTable("t", "id int, doc jsonb");
    files.put(
        "t.psv",
        """
        id|doc
        1|{"a":1}
        2| { "é":[1.50,1e2,-0,1.5E-3,0e2,{}], "zz":null,"b":"\\u00e9\\/\\u001f\\n\\ud83d\\ude42", "":true}
        3|
        4|{"a":1,"a":2}
        5|{"a":
        6|1 2
        """);
    String table = "name: t, files: {path: t.psv}";

    files.run(table).assertFailed(Reason.ValueDoesNotFit, "line 5", "repeated key");
    it.spec.put("maxRejectedRows", "3");
    files.run(table).assertSucceeded();

    assertThat(it.targetRows("t"))
        .containsExactlyInAnyOrder(
            "1|{\"a\": 1}",
            "2|{\"\": true, \"b\": \"é/\\u001f\\n🙂\", \"zz\": null, \"é\": [1.50, 100, 0, 0.0015, 0, {}]}",
            "3|<null>");
  }

  private static String typed(String... columns) {
    return Stream.of(columns)
        .map(column -> "{name: '" + column.replaceFirst(" ", "', targetType: '") + "'}")
        .toList()
        .toString();
  }

  private static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(text.getBytes(UTF_8));
    }
    return packed.toByteArray();
  }
}
