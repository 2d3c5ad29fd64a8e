package io.tableferry.worker.engine.sqlserver;

import io.tableferry.contract.Reason;
import io.tableferry.worker.contract.Outcome;
import io.tableferry.worker.contract.SourceContract;
import io.tableferry.worker.contract.TestServer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SqlServerToItselfTest extends SourceContract {
  @Override
  protected TestServer source() {
    return SqlServer.SERVER;
  }

  @Override
  protected TestServer target() {
    return SqlServer.SERVER;
  }

  @Test
  void aTableIsNotCopiedOverItselfUnderAnotherSpelling() throws Exception {
    it.sourceTable("t", "n int", "1");
    it.mode = "Replace";
    Path manifest = it.manifest("name: t, targetName: T");
    Files.writeString(
        manifest, Files.readString(manifest).replace(it.targetSchema, it.sourceSchema));
    Outcome.ofCli("run", "-f", manifest.toString())
        .assertFailed(Reason.InvalidSpec, "itself a source");
  }
}
