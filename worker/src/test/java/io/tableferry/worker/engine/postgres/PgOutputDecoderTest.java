package io.tableferry.worker.engine.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.worker.model.TableName;
import io.tableferry.worker.spi.cdc.CapturedTable;
import io.tableferry.worker.spi.cdc.Change;
import io.tableferry.worker.support.jdbc.Session;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Messages that no real server sends. They are written in hex, with OID for the table's OID. */
class PgOutputDecoderTest {
  private static final TableName TABLE = CaptureRig.table("t");
  private static final String BEGIN = "42 0000000000000010 0000000000000000 00000001";
  private static final String RELATION = "52 OID 00 7400 64 0001 01 696400 00000017 ffffffff";
  private static final String INSERT = "49 OID 4e 0001 74 00000001 37";

  private static CaptureRig rig;
  private static Map<TableName, CatalogTable> catalog;
  private static CapturedTable captured;

  @BeforeAll
  static void createTable() {
    rig = new CaptureRig("CREATE TABLE t (id int PRIMARY KEY)");
    captured = rig.captured(TABLE);
    try (Session session = rig.session()) {
      catalog = CatalogTable.read(session, List.of(TABLE), rig.slot);
    }
  }

  @AfterAll
  static void close() {
    rig.close();
  }

  private static List<Change> decode(String... messages) {
    CatalogTable table = catalog.get(TABLE);
    PgOutputDecoder decoder =
        new PgOutputDecoder(
            rig.slot,
            1,
            new PartitionAncestry(rig.session(), new long[0]),
            List.of(new TableDecoder(captured, table, captured.columns())));
    List<Change> changes = new ArrayList<>();
    for (String message : messages) {
      String hex = message.replace("OID", "%08x".formatted(table.root().oid())).replace(" ", "");
      decoder.releaseRows();
      decoder.decode(ByteBuffer.wrap(HexFormat.of().parseHex(hex)), changes::add);
    }
    return changes;
  }

  @Test
  void aChangeNeedsItsBeginAndRelation() {
    assertThat(decode(BEGIN, RELATION, INSERT))
        .singleElement()
        .isInstanceOfSatisfying(
            Change.Row.class, row -> assertThat(row.after().column(0).longAt(0)).isEqualTo(7));
    assertThatThrownBy(() -> decode(RELATION, INSERT)).hasMessageContaining("before its Begin");
    assertThatThrownBy(() -> decode(BEGIN, INSERT)).hasMessageContaining("or Relation message");
  }

  @ParameterizedTest
  @CsvSource({
    "53 00000001 01, message type 0x53 is unknown",
    "49 OID 4e 0001 62 00000004 00000007, value format 0x62 is unknown",
    "49 OID 4e 0002 6e 6e, wrong tag or number of columns",
    "44 OID 4e 0001 74 00000001 37, wrong tag or number of columns",
    INSERT + " 00, bytes after its last row",
    BEGIN + ", Begin came inside a transaction",
    "43 00 0000000000000018 0000000000000020 0000000000000000, does not match Begin",
    "43 01 0000000000000010 0000000000000020 0000000000000000, unknown flags"
  })
  void whatIsNotUnderstoodIsRefused(String message, String detail) {
    assertThatThrownBy(() -> decode(BEGIN, RELATION, message)).hasMessageContaining(detail);
  }
}
