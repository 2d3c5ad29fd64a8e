package io.tableferry.worker.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.text.Normalizer;
import java.util.List;
import org.junit.jupiter.api.Test;

class NameMatcherTest {
  private static final List<String> KNOWN = List.of("Orders", "orders", "TMP_1", "a.b", "größe");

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
