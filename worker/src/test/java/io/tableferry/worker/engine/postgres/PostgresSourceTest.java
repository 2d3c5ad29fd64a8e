package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.SourceContract;
import io.tableferry.worker.contract.TestServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;

class PostgresSourceTest extends SourceContract {
  @Override
  protected TestServer source() {
    return Postgres.SERVER;
  }

  @Override
  protected TestServer target() {
    return Postgres.SERVER;
  }

  @Test
  void aWildcardCopiesAPartitionedTableOnce() {
    source()
        .database()
        .execute(
            "CREATE TABLE " + it.inSource("t") + " (n int) PARTITION BY RANGE (n)",
            "CREATE TABLE "
                + it.inSource("t_low")
                + " PARTITION OF "
                + it.inSource("t")
                + " DEFAULT",
            "INSERT INTO " + it.inSource("t") + " VALUES (1)");

    assertThat(it.run("name: '*'").assertSucceeded().out()).doesNotContain("t_low");

    assertThat(it.targetRows("t")).containsExactly("1");

    it.target.database().execute("DROP TABLE " + it.inTarget("t"));
    it.run("name: 't_*'").assertSucceeded();
    assertThat(it.targetRows("t_low")).containsExactly("1");
  }

  @Test
  void rowSecurityFailsTheCopyInsteadOfHidingRows() {
    it.sourceTable("t", "n int", "1", "2");
    source()
        .database()
        .execute(
            "ALTER TABLE "
                + it.inSource("t")
                + " ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
            "CREATE POLICY only_one ON " + it.inSource("t") + " USING (n = 1)");

    it.run("name: t").assertFailed(Reason.PermissionDenied, "row-level security");
  }

  @Test
  void aConditionCannotWrite() {
    it.sourceTable("t", "n int", "1");
    source().database().execute("CREATE SEQUENCE " + it.inSource("s"));

    it.run("name: t, where: \"nextval('" + it.sourceSchema + ".s') > 0\"")
        .assertFailed(Reason.InvalidSpec, "nextval", "only read");
  }

  @Test
  void anErrorThatQuotesARowIsNotPassedOn() {
    it.sourceTable("t", "s text", "'confidential'");

    Outcome outcome =
        it.run("name: t, where: 's::int > 0'").assertFailed(Reason.StatementFailed, "22P02");

    assertThat(outcome.toString()).doesNotContain("confidential");
  }

  @Test
  void aLargeTableIsCutByItsKeyUnasked() {
    it.sourceTable("t", "s text, n bigint PRIMARY KEY");
    source()
        .database()
        .execute(
            "INSERT INTO "
                + it.inSource("t")
                + " SELECT repeat('x', 120), n FROM generate_series(1, 250000) n",
            "ANALYZE " + it.inSource("t"));

    assertThat(it.run("name: t").assertSucceeded().out()).contains("1 table in 2 partitions");

    assertThat(it.targetQuery("SELECT count(*), count(DISTINCT n) FROM " + it.inTarget("t")))
        .containsExactly("250000|250000");
  }

  @Test
  void anUnreachableHostIsTriedAgainAndThenNamed() throws IOException {
    try (ServerSocket closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      it.sourceLogin =
          it.sourceLogin.withUrl("jdbc:postgresql://127.0.0.1:" + closed.getLocalPort() + "/db");
    }

    Outcome outcome =
        it.run("name: t")
            .assertFailed(Reason.ConnectionFailed, "connection from", "127.0.0.1", "refused");

    assertThat(outcome.out()).contains("Trying again");
    assertThat(target().tables(it.ledgerSchema)).isEmpty();
  }
}
