package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Distribution;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableIndex;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a warehouse is loaded.
 *
 * @param method never Auto
 * @param why a few words for people
 * @param required whether no other method would do, as when the spec names this one
 * @param distribution of a table that is created, if the spec gives one
 * @param index likewise
 * @param inPlace whether the warehouse reads the source's own files, and none are staged
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record LoadSpec(
    LoadMethod method,
    String why,
    boolean required,
    @Nullable Distribution distribution,
    @Nullable TableIndex index,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean inPlace) {
  public LoadSpec(
      LoadMethod method,
      String why,
      boolean required,
      @Nullable Distribution distribution,
      @Nullable TableIndex index) {
    this(method, why, required, distribution, index, false);
  }

  public LoadSpec laidOut(
      @Nullable Distribution otherDistribution, @Nullable TableIndex otherIndex) {
    return new LoadSpec(method, why, required, otherDistribution, otherIndex, inPlace);
  }

  /** A copy keeps its method when an estimate changes, since its partitions are stored that way. */
  boolean serves(@Nullable LoadSpec other) {
    return other != null
        && (method == other.method || (!required && !other.required))
        && inPlace == other.inPlace
        && Objects.equals(distribution, other.distribution)
        && Objects.equals(index, other.index);
  }
}
