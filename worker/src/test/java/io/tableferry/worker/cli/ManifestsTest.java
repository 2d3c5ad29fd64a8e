package io.tableferry.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.api.Partitioning;
import io.tableferry.api.TableSelector;
import io.tableferry.contract.Migration;
import io.tableferry.worker.contract.Outcome;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ManifestsTest {
  private static final String CLEAN =
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: db}
      data:
        username: ZmVycnkK
      stringData:
        password: 0123
      ---
      apiVersion: tableferry.io/v1alpha1
      kind: IntegrationRuntime
      metadata: {name: default}
      spec:
        connections:
          - {name: db, type: PostgreSQL, url: "jdbc:postgresql://127.0.0.1:1/db", secretName: db}
      ---
      apiVersion: tableferry.io/v1alpha1
      kind: TableMigration
      metadata: {name: erp}
      spec:
        source: {connection: db}
        target:
          connection: db
          mode: Replace
        parallelism: 2
        tables:
          - schema: Größen
            name: on
            partitioning: {column: day, lowerBound: 2024-01-01, upperBound: 2024-12-31, inRangeOnly: yes}
      """;

  @TempDir Path folder;

  private Manifests read(String text, Charset charset) throws IOException {
    return Manifests.read(
        List.of(Files.writeString(folder.resolve("m.yaml"), text, charset)), "default");
  }

  @Test
  void aConnectionThatMayOnlyBeReadIsNoTarget() throws IOException {
    Manifests manifests =
        read(CLEAN.replace("secretName: db", "secretName: db, access: Read"), UTF_8);

    assertThatThrownBy(() -> manifests.migrations(null))
        .hasMessageContaining("has access: Read, so it cannot be a target");
  }

  @Test
  void readsScalarsAsTheyWereTyped() throws IOException {
    Manifests manifests = read(CLEAN, UTF_8);

    Migration migration = manifests.migrations(null).get(0);
    assertThat(migration.spec().tables())
        .containsExactly(
            new TableSelector(
                "Größen",
                "on",
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                new Partitioning("day", null, "2024-01-01", "2024-12-31", true),
                null,
                null,
                null,
                null,
                null,
                null));
    assertThat(manifests.secrets("default").require(migration.source(), "username"))
        .isEqualTo("ferry");
    assertThat(manifests.secrets("default").require(migration.source(), "password"))
        .isEqualTo("0123");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aFileSavedOnWindowsIsTheSame(String charset) throws IOException {
    String saved = "\uFEFF---\n# ours\n" + CLEAN + "---\n\n---\napiVersion: v1\nkind: Namespace\n";

    assertThat(read(saved.replace("\n", "\r\n"), Charset.forName(charset)).migrations(null))
        .isEqualTo(read(CLEAN, UTF_8).migrations(null));
  }

  @ParameterizedTest(name = "{2}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      parallelism: 2   | paralelism: 2         | m.yaml:24: spec.paralelism is not a field. Did you mean parallelism?
      tables:          | table:                | m.yaml:25: spec.table is not a field. Did you mean tables?
      mode: Replace    | mode: replace         | m.yaml:23: spec.target.mode must be one of Create, Replace
      parallelism: 2   | parallelism: 0        | spec.parallelism must be at least 1.
      parallelism: 2   | parallelism: 2.5      | spec.parallelism must be a whole number.
      parallelism: 2   | source: {}            | spec.source is given twice
      name: on         | name: *               | m.yaml:27: not valid YAML
      name: on         | name: [a]             | spec.tables[0].name must be a single value
      ~column: day, ~  | ~~                    | lowerBound and upperBound need the column
      kind: TableM     | kind: Tablem          | kind must be TableMigration or IntegrationRuntime.
      {name: erp}      | {name: ERP}           | metadata.name may have only lower-case letters
      {name: erp}      | {name: e, namespace: x} | needs IntegrationRuntime default in namespace x
      parallelism: 2   | timeout: 2 hours      | spec.timeout must be a duration such as 30s
      parallelism: 2   | ```                   | Remove Markdown's ``` lines
      secretName: db   | secretName: DB        | secretName may have only a to z, digits
      secretName: db   | secretName: other     | needs Secret other
      {connection: db} | {connection: erp}     | has no connection named erp. Add it, or name one of: db.
      1/db             | 1/db?password=hunter2 | url may not hold a password
      ZmVycnkK         | hunter2!              | data.username is not Base64
      password: 0123   | password: *hunter2    | m.yaml:7: not valid YAML
      password: 0123   | password: !hunter2    | stringData.password must be a single value
      password: 0123   | password: hunter2: x  | m.yaml:7: not valid YAML
      """)
  void aMistakeGivesOneLineThatNamesIt(String right, String wrong, String message)
      throws IOException {
    Path file = Files.writeString(folder.resolve("m.yaml"), CLEAN.replace(right, wrong));

    Outcome outcome = Outcome.ofCli("run", "-f", file.toString());

    assertThat(outcome.err()).hasLineCount(1).contains(message).doesNotContain("hunter2");
    assertThat(outcome.exitCode()).isEqualTo(2);
    assertThat(outcome.out()).isEmpty();
  }

  @Test
  void aFileInAnotherEncodingIsRefusedRatherThanMisread() {
    assertThatThrownBy(() -> read(CLEAN, Charset.forName("windows-1252")))
        .hasMessageContaining("Save it as UTF-8");
  }

  @Test
  void aMissingFileIsNamed() {
    assertThat(Outcome.ofCli("run", "-f", "absent.yaml").err())
        .hasLineCount(1)
        .contains("absent.yaml: no such file");
  }
}
