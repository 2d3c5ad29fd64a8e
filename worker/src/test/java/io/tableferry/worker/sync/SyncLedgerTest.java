package io.tableferry.worker.sync;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tableferry.worker.model.CdcSpec;
import io.tableferry.worker.model.LedgerJson;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Users' ledgers hold such entries. Never edit them: a change of format needs a way to read these.
 */
class SyncLedgerTest {
  static Stream<Arguments> entries() {
    return Stream.of(
        Arguments.of(
            CdcSpec.class,
            """
            {"key": ["id"], "reload": "r1", "from": {"position": "00000000016B3748", "capture": "any text"}}"""),
        Arguments.of(
            SyncedTables.class,
            """
            {"id": "i", "runId": "", "spec": "s", "search": "h",
             "members": [{"tableKey": "k1", "epoch": 2, "source": {"schema": "s", "name": "a"}}],
             "waiting": [{"tableKey": "k2", "epoch": 1, "source": {"schema": "s", "name": "b"}}],
             "problems": [{"reason": "NotCaptured", "message": "m"}], "problemCount": 1}"""),
        Arguments.of(
            SyncLedger.StoredProgress.class,
            """
            {"position": "00000000016B3748", "changes": 7, "lastAppliedAt": "2027-01-01T00:00:00Z", "currentAsOf": null}"""),
        Arguments.of(
            SyncLedger.StoredOffset[].class,
            """
            [{"tableKey": "k1", "epoch": 2, "caughtUp": true},
             {"tableKey": "k2", "epoch": 1, "position": "00000000016B3000", "caughtUp": false, "stalledSince": "2027-01-01T00:00:00Z"}]"""),
        Arguments.of(
            SyncLedger.StoredOffset[].class,
            """
    [{"tableKey": "k1", "epoch": 2, "caughtUp": true, "capture": "any text"}]"""),
        Arguments.of(
            CutoverRecord[].class,
            """
            [{"runId": "r", "tables": "h", "tidied": true, "compared": {"tables": 2, "countedOnly": 0, "partitions": 0, "rows": 5, "rejectedRows": 0, "alteredValues": 0,
              "pointInTime": {"guarantee": "Unchanged", "asOf": "2027-01-01T00:00:00Z", "until": "2027-01-01T00:00:00Z", "driftRows": 0}}}]"""));
  }

  @ParameterizedTest
  @MethodSource("entries")
  void formatOneOpensWhole(Class<?> type, String stored) throws IOException {
    ObjectMapper json = new ObjectMapper();
    assertThat(json.readTree(LedgerJson.write(LedgerJson.read(stored, type))))
        .isEqualTo(json.readTree(stored));
  }
}
