package io.tableferry.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.tableferry.contract.Migration;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.spi.Secrets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How init reads URLs, logins and the values of files. No test here connects. */
class InitInputTest {
  private static final String LOCAL = "postgres://127.0.0.1:1/db";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://me:a+b%2F@c@h:5/d?connect_timeout=3     | jdbc:postgresql://h:5/d?connectTimeout=3 | a+b/@c
          jdbc:postgresql://h/d?user=me&ssl=true&password=a@b | jdbc:postgresql://h/d?ssl=true           | a@b
          jdbc:sqlserver://h;User=me;Password={a;b}}};x=1;    | jdbc:sqlserver://h;x=1                   | a;b}
          jdbc:db2://h:5/D:user=me;password=a:b;x=1;          | jdbc:db2://h:5/D:x=1;                    | a:b
          """)
  void takesTheLoginOutOfTheUrl(String typed, String url, String password) {
    TypedUrl parsed = new TypedUrl("--source", typed);

    assertThat(parsed.url).isEqualTo(url);
    assertThat(parsed.login("username")).contains("me");
    assertThat(parsed.login("password")).contains(password);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--source=postgres://me:1/hunter2@127.0.0.1:1/db",
        "--source=postgres://me:hunter2%@127.0.0.1:1/db",
        "--source=postgres://127.0.0.1:1/db?password=a&hunter2",
        "--source=jdbc:postgresql://127.0.0.1:1/db?sslpassword=hunter2",
        "--source=jdbc:sqlserver://127.0.0.1:1;password=a;hunter2",
        "--source=mysql://me:hunter2@127.0.0.1:1/db",
        "--source=" + LOCAL + " postgres://me:hunter2@127.0.0.1:1/db",
        "--source=" + LOCAL + " --password=hunter2"
      })
  void noErrorShowsAPassword(String arguments) {
    List<String> all = new ArrayList<>(List.of("init", "--target", LOCAL, "-o", folder.toString()));
    all.addAll(Splitter.on(' ').splitToList(arguments));

    Outcome outcome = Outcome.ofCli(all.toArray(String[]::new));

    assertThat(outcome.exitCode()).isEqualTo(2);
    assertThat(outcome.toString()).doesNotContain("hunter2", "has no username");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aSecretComesFirstThenTheEnvironmentThenOneQuestion() {
    TypedUrl url = new TypedUrl("--source", LOCAL);
    Draft draft = new Draft("m", url, url);
    Migration migration = Survey.migrationOf(draft);
    List<Boolean> hidden = new ArrayList<>();
    Logins logins =
        new Logins(
            Map.of("TABLEFERRY_SOURCE_USERNAME", "unused", "TABLEFERRY_TARGET_USERNAME", "env"),
            (question, hides) -> {
              hidden.add(hides);
              return Optional.of("typed");
            });
    Secrets given = (name, key) -> Optional.of("secret").filter(it -> name.equals("m-source"));

    logins.complete(migration, given, true);
    Secrets all = logins.complete(migration, given, true);

    assertThat(all.require(migration.source(), "username")).isEqualTo("secret");
    assertThat(all.require(migration.target(), "username")).isEqualTo("env");
    assertThat(all.require(migration.target(), "password")).isEqualTo("typed");
    assertThat(hidden).containsExactly(true);
    assertThat(all.loginOrigin(migration.source())).isEqualTo("Secret m-source");
    assertThat(all.loginOrigin(migration.target()))
        .isEqualTo("TABLEFERRY_TARGET_USERNAME and the prompt");
    Migration sharing =
        Manifests.of(
                "m", draft.runtime().replace("m-target", "m-source") + "---\n" + draft.migration())
            .migrations(null)
            .get(0);
    assertThatThrownBy(() -> logins.complete(sharing, (name, key) -> Optional.empty(), true))
        .hasMessageContaining("Give each connection its own secretName");
  }

  @ParameterizedTest
  @CsvSource({
    "0;-12, INTEGER",
    "1;3000000000, BIGINT",
    "1.5;2;0.25, DECIMAL",
    "2024-02-29, DATE",
    "2024-02-29 23:59:59.123456, TIMESTAMP",
    "1;007, VARCHAR",
    "+49, VARCHAR",
    "-0, VARCHAR",
    "1e5, VARCHAR",
    "4006381333931, VARCHAR",
    "1.1;1.10, VARCHAR",
    "1.000;12.345;7, VARCHAR",
    "01/02/2024, VARCHAR",
    "2023-02-29, VARCHAR",
    "2024-02-29;2024-02-29 01:00:00, VARCHAR",
    "2024-02-29T01:00:00+01:00, VARCHAR",
    "2024-02-29 01:00:00.1234567, VARCHAR",
    "1;, VARCHAR"
  })
  void proposesNoTypeThatChangesAValue(String values, String kind) {
    ProposedType proposed = new ProposedType();
    Splitter.on(';').split(values).forEach(proposed::add);

    assertThat(proposed.type().kind()).hasToString(kind);
  }
}
