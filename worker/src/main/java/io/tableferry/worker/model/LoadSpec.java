package io.tableferry.worker.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.tableferry.api.Distribution;
import io.tableferry.api.LoadMethod;
import io.tableferry.api.TableIndex;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a warehouse table is loaded.
 *
 * @param method never Auto
 * @param why the reason for choosing the method, as shown in the plan
 * @param required whether no other method may be used, for example because the spec names this one
 * @param distribution for a created table, if the spec gives one; the same goes for {@code index}
 * @param inPlace whether the warehouse reads the source's files directly, without staging
 * @param namedFields whether the fields of the staged files have the names of the target's columns,
 *     and not numbers. A resumed copy keeps its own choice
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record LoadSpec(
    LoadMethod method,
    String why,
    boolean required,
    @Nullable Distribution distribution,
    @Nullable TableIndex index,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean inPlace,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean namedFields) {
  public LoadSpec laidOut(
      @Nullable Distribution otherDistribution, @Nullable TableIndex otherIndex) {
    return new LoadSpec(method, why, required, otherDistribution, otherIndex, inPlace, namedFields);
  }

  /**
   * Whether a copy begun with this spec can resume with the other. It keeps the method that was
   * chosen automatically, because its partitions depend on that method.
   */
  boolean serves(@Nullable LoadSpec other) {
    return other != null
        && (method == other.method || (!required && !other.required))
        && inPlace == other.inPlace
        && Objects.equals(distribution, other.distribution)
        && Objects.equals(index, other.index);
  }
}
