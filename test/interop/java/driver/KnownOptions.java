package driver;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.options.MemorySize;

/** The table options that the jar declares, found by reflection. */
final class KnownOptions {
  private KnownOptions() {}

  static Object list() throws Exception {
    List<Object> options = new ArrayList<>();
    for (Field field : CoreOptions.class.getDeclaredFields()) {
      if (ConfigOption.class.isAssignableFrom(field.getType())) {
        field.setAccessible(true);
        options.add(describe((ConfigOption<?>) field.get(null)));
      }
    }
    return options;
  }

  private static Object describe(ConfigOption<?> option) throws Exception {
    Field typeField = ConfigOption.class.getDeclaredField("clazz");
    typeField.setAccessible(true);
    Class<?> type = (Class<?>) typeField.get(option);
    List<String> fallbacks = new ArrayList<>();
    option.fallbackKeys().forEach(fallback -> fallbacks.add(fallback.getKey()));
    Map<String, Object> described = new HashMap<>();
    described.put("key", option.key());
    described.put("fallbacks", fallbacks);
    described.put("type", type.isEnum() ? "Enum" : type.getSimpleName());
    described.put("default", plain(option.defaultValue()));
    described.put("immutable", CoreOptions.IMMUTABLE_OPTIONS.contains(option.key()));
    if (type.isEnum()) {
      described.put("choices", Arrays.stream(type.getEnumConstants()).map(Object::toString).toList());
    }
    return described;
  }

  /** A size in bytes, a duration in milliseconds, and no value for an empty map. */
  private static Object plain(Object value) {
    if (value instanceof MemorySize size) {
      return size.getBytes();
    }
    if (value instanceof Duration duration) {
      return duration.toMillis();
    }
    if (value instanceof Map<?, ?> map && map.isEmpty()) {
      return null;
    }
    return value instanceof Enum<?> ? value.toString() : value;
  }
}
