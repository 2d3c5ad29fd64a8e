package io.tableferry.worker.cli;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.tableferry.api.ConnectionType;
import io.tableferry.api.SpecRules;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds a spec from YAML, and validates it by the annotations that also generate the CRD. */
final class SpecBinder {
  private SpecBinder() {}

  /** Builds the record, or returns empty if an error was reported for any of its fields. */
  static <T> Optional<T> bind(YamlValue yaml, Class<T> type) {
    int earlierErrors = yaml.errorCount();
    if (!yaml.expectMapping()) {
      return Optional.empty();
    }
    RecordComponent[] components = type.getRecordComponents();
    // If a field is misspelt, report only that, and not also that a required field is missing.
    boolean allKnown = yaml.allowOnly(Stream.of(components).map(RecordComponent::getName).toList());
    @Nullable Object[] arguments = new Object[components.length];
    for (int index = 0; index < components.length; index++) {
      RecordComponent component = components[index];
      YamlValue field = yaml.field(component.getName());
      if (!field.absent()) {
        Optional<?> value = value(field, component.getGenericType());
        value.ifPresent(present -> checkLimits(field, present, component.getAccessor()));
        arguments[index] = value.orElse(null);
      } else if (component.getType() == boolean.class) {
        arguments[index] = false;
      } else if (allKnown && component.getAccessor().isAnnotationPresent(Required.class)) {
        field.reject("is required");
      }
    }
    if (!allKnown || yaml.errorCount() > earlierErrors) {
      return Optional.empty();
    }
    T spec = construct(type, arguments);
    SpecRules.brokenBy(spec).forEach(rule -> yaml.reject("breaks a rule: " + rule));
    return Optional.of(spec);
  }

  private static Optional<?> value(YamlValue yaml, Type type) {
    if (type instanceof ParameterizedType map && map.getRawType() == Map.class) {
      Map<String, Object> entries = new LinkedHashMap<>();
      yaml.fields()
          .forEach(
              (key, field) ->
                  value(field, map.getActualTypeArguments()[1])
                      .ifPresent(bound -> entries.put(key, bound)));
      return Optional.of(entries);
    }
    if (type instanceof ParameterizedType list) {
      int earlierErrors = yaml.errorCount();
      List<?> items =
          yaml.items().stream()
              .flatMap(item -> value(item, list.getActualTypeArguments()[0]).stream())
              .toList();
      return yaml.errorCount() == earlierErrors ? Optional.of(items) : Optional.empty();
    }
    Class<?> plain = (Class<?>) type;
    if (plain.isRecord() && plain != ConnectionType.class) {
      return bind(yaml, plain);
    }
    if (yaml.absent()) {
      yaml.reject("is empty. Remove it, or put it in quotes");
    }
    return yaml.text().flatMap(text -> scalar(yaml, text, plain));
  }

  private static Optional<?> scalar(YamlValue yaml, String text, Class<?> type) {
    Optional<?> value;
    String expected;
    if (type == String.class) {
      return Optional.of(text);
    } else if (type == Integer.class) {
      value = Optional.ofNullable(Ints.tryParse(text.replace("_", "")));
      expected = "a whole number";
    } else if (type.isEnum() || type == ConnectionType.class) {
      List<?> choices = type.isEnum() ? List.of(type.getEnumConstants()) : ConnectionType.values();
      value = choices.stream().filter(choice -> choice.toString().equals(text)).findFirst();
      expected = "one of " + choices.stream().map(Object::toString).collect(joining(", "));
    } else {
      // The spellings of true and false that kubectl accepts.
      value =
          Optional.of(Ascii.toLowerCase(text))
              .filter(word -> word.matches("true|yes|y|on|false|no|n|off"))
              .map(word -> word.matches("true|yes|y|on"));
      expected = "true or false";
    }
    if (value.isEmpty()) {
      yaml.reject("must be " + expected);
    }
    return value;
  }

  private static void checkLimits(YamlValue yaml, Object value, Method field) {
    Size size = field.getAnnotation(Size.class);
    if (size != null) {
      int actual =
          value instanceof String text
              ? text.codePointCount(0, text.length())
              : ((List<?>) value).size();
      if (actual < size.min()) {
        yaml.reject("may not be empty");
      } else if (actual > size.max()) {
        yaml.reject(
            "may have at most "
                + size.max()
                + (value instanceof String ? " characters" : " entries"));
      }
    }
    Min min = field.getAnnotation(Min.class);
    if (min != null && (Integer) value < min.value()) {
      yaml.reject("must be at least " + (long) min.value());
    }
    Max max = field.getAnnotation(Max.class);
    if (max != null && (Integer) value > max.value()) {
      yaml.reject("may be at most " + (long) max.value());
    }
    Pattern pattern = field.getAnnotation(Pattern.class);
    if (pattern != null && !value.toString().matches(pattern.value())) {
      yaml.reject(SpecRules.demandOf(pattern.value()));
    }
  }

  private static <T> T construct(Class<T> type, @Nullable Object[] arguments) {
    try {
      Class<?>[] parameters =
          Stream.of(type.getRecordComponents())
              .map(RecordComponent::getType)
              .toArray(Class<?>[]::new);
      return type.getDeclaredConstructor(parameters).newInstance(arguments);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type + " is not a plain record", e);
    }
  }
}
