package io.tableferry.worker.support.jdbc;

import java.util.Map;
import java.util.Set;

/**
 * What {@link UserSql} must know about an engine's SQL.
 *
 * @param refused maps each forbidden phrase, in upper case, to the format of its error message. The
 *     format takes the spec's field and the phrase, as in "where has NOLOCK".
 */
public record SqlSyntax(Set<Feature> features, Map<String, String> refused) {
  public static final String WRITES =
      "%s has %s, which could change something, and the source is only read. Remove it.";
  public static final String UNSOUND =
      "%s has %s, which could copy rows that are not committed, or miss some that are. Remove it.";
  public static final String LOCKS =
      "%s has %s, which would lock out other users of the source. Remove it.";
  public static final String NOT_NESTED =
      "%s has %s, which cannot be part of a subquery, which this becomes. Remove it.";

  /** Syntax that only some engines have. */
  public enum Feature {
    /** Names can be quoted as {@code [name]}. */
    BRACKETED_NAMES,
    /**
     * Has {@code E'\''} and {@code $tag$…$tag$} strings, and any non-ASCII character is a letter.
     */
    POSTGRES_TOKENS,
    /** A subquery may have a WITH clause, and any ORDER BY. */
    WHOLE_QUERIES_NEST
  }

  boolean has(Feature feature) {
    return features.contains(feature);
  }
}
