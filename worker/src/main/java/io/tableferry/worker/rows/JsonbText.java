package io.tableferry.worker.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.tableferry.api.Loss;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * Rewrites a file's JSON as PostgreSQL's jsonb gives it back, so that the checksum can compare the
 * two. Spaces and the order of keys change, and no value does.
 */
final class JsonbText implements Cast {
  /** The limits of PostgreSQL's numeric: digits before the point, and after it. */
  private static final int MAX_WHOLE_DIGITS = 131_072;

  private static final int MAX_SCALE = 16_383;

  private static final JsonMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxStringLength(Integer.MAX_VALUE)
                          .maxNameLength(Integer.MAX_VALUE)
                          .maxNumberLength(MAX_WHOLE_DIGITS + MAX_SCALE)
                          .build())
                  .build())
          .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
          .build();
  private static final Comparator<String> KEY_ORDER =
      Comparator.comparing(
          key -> key.getBytes(UTF_8),
          Comparator.<byte[]>comparingInt(bytes -> bytes.length)
              .thenComparing(Arrays::compareUnsigned));

  @Override
  public Result apply(ColumnVector from, int row, ColumnVector into, Set<Loss> allowed) {
    try (JsonParser parser = JSON.createParser(from.textAt(row))) {
      if (parser.nextToken() != null) {
        String text = value(parser);
        if (parser.nextToken() == null) {
          into.setText(text);
          return EXACT;
        }
      }
      return new Result("a value that is not one JSON document", Set.of());
    } catch (IOException | NumberFormatException e) {
      // The parser's own message quotes the value.
      return new Result(
          "a value that is not valid JSON, or has a repeated key, a NUL, broken Unicode, a huge number or over 1000 levels",
          Set.of());
    }
  }

  private static String value(JsonParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        Map<String, String> members = new TreeMap<>(KEY_ORDER);
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          String key = parser.currentName();
          parser.nextToken();
          if (members.put(key, quoted(key) + ": " + value(parser)) != null) {
            throw new IOException("jsonb would keep only one value of a repeated key");
          }
        }
        yield "{" + String.join(", ", members.values()) + "}";
      }
      case START_ARRAY -> {
        StringJoiner elements = new StringJoiner(", ", "[", "]");
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          elements.add(value(parser));
        }
        yield elements.toString();
      }
      case VALUE_STRING -> quoted(parser.getText());
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> {
        BigDecimal number = new BigDecimal(parser.getText());
        if (number.scale() > MAX_SCALE
            || (long) number.precision() - number.scale() > MAX_WHOLE_DIGITS) {
          throw new IOException("the number is beyond numeric");
        }
        yield number.toPlainString();
      }
      default -> parser.getText();
    };
  }

  private static String quoted(String text) throws IOException {
    if (text.codePoints()
        .anyMatch(each -> each == 0 || Character.getType(each) == Character.SURROGATE)) {
      throw new IOException("jsonb has no such character");
    }
    return JSON.writeValueAsString(text);
  }
}
