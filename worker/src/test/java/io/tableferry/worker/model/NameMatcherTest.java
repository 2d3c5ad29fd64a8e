package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.tableferry.api.Names;
import java.text.Normalizer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NameMatcherTest {
  private static final List<String> KNOWN = List.of("Orders", "orders", "TMP_1", "a.b", "größe");

  @Test
  void suggestsOnlyANameThatIsNear() {
    assertThat(NameMatcher.suggestion("order_dat", List.of("OrderId", "OrderDate")))
        .isEqualTo(" Did you mean OrderDate?");
    assertThat(NameMatcher.suggestion("id", List.of("no", "name"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "OrderDate, order_date",
    "Order Details, order_details",
    "CustomerIDs, customer_ids",
    "XMLData, xml_data",
    "AddressLine1, address_line1",
    "Line1Text, line1_text",
    "COL1A_NO, col1a_no",
    "FK_Sales_Order, fk_sales_order",
    "GrößeÄnderung, größe_änderung"
  })
  void snakeCaseSplitsWords(String name, String expected) {
    assertThat(Names.SnakeCase.of(name)).isEqualTo(expected);
  }

  @Test
  void theExactSpellingWinsAndOthersMayBeAmbiguous() {
    assertThat(NameMatcher.spellings("orders", KNOWN)).containsExactly("orders");
    assertThat(NameMatcher.spellings("ORDERS", KNOWN)).containsExactly("Orders", "orders");
    assertThat(NameMatcher.spellings(Normalizer.normalize("Größe", Normalizer.Form.NFD), KNOWN))
        .containsExactly("größe");
  }

  @Test
  void onlyTheStarIsSpecial() {
    assertThat(NameMatcher.matching("*.*", List.of(), KNOWN)).containsExactly("a.b");
    assertThat(NameMatcher.matching("o*r*s", List.of(), KNOWN)).containsExactly("Orders", "orders");
    assertThat(NameMatcher.matching("*a".repeat(60) + "*b", List.of(), List.of("a".repeat(128))))
        .isEmpty();
  }

  @Test
  void anExclusionLeavesOutNoMoreThanItMust() {
    assertThat(NameMatcher.matching("*", List.of("Orders", "tmp_*", "gr*"), KNOWN))
        .containsExactly("a.b", "orders");
  }
}
