#include "engine/base/options/options.h"

bool pm_same_letters(const char *a, const char *b, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (pm_lower((uint8_t)a[i]) != pm_lower((uint8_t)b[i])) {
      return false;
    }
  }
  return true;
}

bool pm_same_word(pm_slice text, const char *word) {
  return strlen(word) == text.size && pm_same_letters((const char *)text.data, word, text.size);
}

static bool is_space(uint8_t c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

pm_slice pm_trim(pm_slice text) {
  while (text.size > 0 && is_space(text.data[0])) {
    text = (pm_slice){text.data + 1, text.size - 1};
  }
  while (text.size > 0 && is_space(text.data[text.size - 1])) {
    text.size--;
  }
  return text;
}

const char *pm_option(const pm_options *options, const char *key) {
  for (size_t i = options == NULL ? 0 : options->count; i > 0; i--) {
    if (strcmp(options->items[i - 1].key, key) == 0) {
      return options->items[i - 1].value;
    }
  }
  return NULL;
}

bool pm_option_is(const pm_options *options, const char *key, const char *fallback,
                  const char *word) {
  const char *value = pm_option(options, key);
  return pm_same_word(pm_trim(pm_slice_of(value != NULL ? value : fallback)), word);
}

static paimon_status malformed(const pm_options *options, const char *key, const char *wanted,
                               paimon_error *err) {
  return pm_invalid(err, "option '%s' must be %s, not '%s'", key, wanted, pm_option(options, key));
}

paimon_status pm_option_flag(bool *out, const pm_options *options, const char *key,
                             paimon_error *err) {
  if (pm_option(options, key) == NULL) {
    return PAIMON_OK;
  }
  *out = pm_option_is(options, key, "", "true");
  return *out || pm_option_is(options, key, "", "false")
             ? PAIMON_OK
             : malformed(options, key, "true or false", err);
}

paimon_status pm_option_integer(int64_t *out, const pm_options *options, const char *key,
                                paimon_error *err) {
  const char *value = pm_option(options, key);
  return value == NULL || pm_parse_int64(out, pm_trim(pm_slice_of(value)))
             ? PAIMON_OK
             : malformed(options, key, "an integer", err);
}

/* Splits text such as "256 mb". False unless it starts with a number that fits. */
static bool split_quantity(int64_t *number, pm_slice *unit, const char *value) {
  const pm_slice text = pm_trim(pm_slice_of(value));
  const size_t digits = strspn((const char *)text.data, "0123456789");
  *unit = pm_trim((pm_slice){text.data + digits, text.size - digits});
  return pm_parse_int64(number, (pm_slice){text.data, digits});
}

paimon_status pm_option_bytes(int64_t *out, const pm_options *options, const char *key,
                              paimon_error *err) {
  static const char *const units[][3] = {{"", "b", "bytes"},
                                         {"k", "kb", "kibibytes"},
                                         {"m", "mb", "mebibytes"},
                                         {"g", "gb", "gibibytes"},
                                         {"t", "tb", "tebibytes"}};
  const char *value = pm_option(options, key);
  if (value == NULL) {
    return PAIMON_OK;
  }
  int64_t number;
  pm_slice unit;
  const bool has_number = split_quantity(&number, &unit, value);
  for (size_t i = 0; has_number && i < PM_COUNT(units) * 3; i++) {
    if (pm_same_word(unit, units[i / 3][i % 3]) &&
        !__builtin_mul_overflow(number, (int64_t)1 << (i / 3 * 10), out)) {
      return PAIMON_OK;
    }
  }
  return malformed(options, key, "a size such as '256 mb'", err);
}

paimon_status pm_option_millis(int64_t *out, const pm_options *options, const char *key,
                               paimon_error *err) {
  enum { NAMES = 6, NANOS_PER_MILLI = 1000000 };
  static const struct {
    int64_t nanos;
    const char *names[NAMES];
  } units[] = {{1, {"ns", "nano", "nanos", "nanosecond", "nanoseconds"}},
               {1000, {"\xc2\xb5s", "micro", "micros", "microsecond", "microseconds"}},
               {1000000, {"", "ms", "milli", "millis", "millisecond", "milliseconds"}},
               {1000000000, {"s", "sec", "secs", "second", "seconds"}},
               {60000000000, {"m", "min", "minute", "minutes"}},
               {3600000000000, {"h", "hour", "hours"}},
               {86400000000000, {"d", "day", "days"}}};
  const char *value = pm_option(options, key);
  if (value == NULL) {
    return PAIMON_OK;
  }
  int64_t number;
  pm_slice unit;
  const bool has_number = split_quantity(&number, &unit, value);
  for (size_t i = 0; has_number && i < PM_COUNT(units) * NAMES; i++) {
    const char *name = units[i / NAMES].names[i % NAMES];
    if (name != NULL && pm_same_word(unit, name)) {
      const pm_int128 millis = (pm_int128)number * units[i / NAMES].nanos / NANOS_PER_MILLI;
      *out = (int64_t)PM_MIN(millis, (pm_int128)INT64_MAX);
      return PAIMON_OK;
    }
  }
  return malformed(options, key, "a duration such as '1 h'", err);
}

static bool has_key(const paimon_option *items, size_t count, const char *key) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(items[i].key, key) == 0) {
      return true;
    }
  }
  return false;
}

paimon_status pm_options_merge(pm_options *out, pm_arena *arena, const pm_options *base,
                               const pm_options *overrides, paimon_error *err) {
  const pm_options first = base != NULL ? *base : (pm_options){0};
  const pm_options second = overrides != NULL ? *overrides : (pm_options){0};
  paimon_option *items = PM_NEW(arena, paimon_option, first.count + second.count);
  PM_ALLOCATED(items);
  size_t count = 0;
  for (size_t i = 0; i < first.count + second.count; i++) {
    paimon_option option = i < first.count ? first.items[i] : second.items[i - first.count];
    if (has_key(second.items, second.count, option.key)) {
      option.value = has_key(items, count, option.key) ? NULL : pm_option(&second, option.key);
    }
    if (option.value != NULL) {
      PM_ALLOCATED(items[count].key = pm_arena_text(arena, option.key));
      PM_ALLOCATED(items[count++].value = pm_arena_text(arena, option.value));
    }
  }
  *out = (pm_options){items, count};
  return PAIMON_OK;
}

paimon_status pm_names_split(pm_names *out, pm_arena *arena, const char *text, paimon_error *err) {
  *out = (pm_names){0};
  if (text == NULL) {
    return PAIMON_OK;
  }
  size_t most = 1;
  for (const char *c = text; *c != 0; c++) {
    most += *c == ',';
  }
  PM_ALLOCATED(out->items = PM_NEW(arena, const char *, most));
  while (*text != 0) {
    const size_t size = strcspn(text, ",");
    const pm_slice name = pm_trim((pm_slice){(const uint8_t *)text, size});
    if (name.size > 0) {
      PM_ALLOCATED(out->items[out->count++] = pm_arena_copy(arena, name.data, name.size));
    }
    text += size + (text[size] == ',');
  }
  return PAIMON_OK;
}

bool pm_names_contain(const pm_names *names, const char *name) {
  for (size_t i = 0; i < names->count; i++) {
    if (strcmp(names->items[i], name) == 0) {
      return true;
    }
  }
  return false;
}
