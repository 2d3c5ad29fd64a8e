package io.tableferry.e2e.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tableferry.testkit.Database;
import io.tableferry.testkit.PostgresServer;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** A chaos run passes by finding nothing, so its checks must be seen to find something. */
class ChecksTest {
  @Test
  void aDoubledRowALostOneAHalfTableAndAWorkTableAreAllNoticed() throws SQLException {
    Database target = PostgresServer.shared().newDatabase();
    ShopTables.fillSource(target);
    ShopTables shop = new ShopTables(target, ShopTables.Mode.Replace);
    shop.assertEveryRowArrivedOnce();
    assertThat(shop.workTables()).isEmpty();

    target.execute(
        "CREATE TABLE shop._tableferry_1 AS SELECT * FROM shop.orders WHERE id > 750",
        "DELETE FROM shop.orders WHERE id > 750");
    try (TargetReader reader = new TargetReader(shop)) {
      target.execute("INSERT INTO shop.orders SELECT * FROM shop._tableferry_1");
      assertThatThrownBy(reader::assertSawOnlyWholeTables)
          .hasMessageContainingAll("shop.orders", "[750 ");
    }
    assertThat(shop.workTables()).containsExactly("shop._tableferry_1");

    target.execute(
        "ALTER TABLE shop.orders DROP CONSTRAINT orders_pkey",
        "DELETE FROM shop.orders WHERE id = 1",
        "INSERT INTO shop.orders SELECT * FROM shop.orders WHERE id = 2");
    assertThatThrownBy(shop::assertEveryRowArrivedOnce)
        .hasMessage("shop.orders has lost 1 rows, and has 1 too many");
  }
}
