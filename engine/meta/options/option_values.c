/* Checks that a schema may hold an option, and that its value has the right syntax. */
#include "engine/data/text/java_parse.h"
#include "engine/io/storage_settings.h"
#include "engine/meta/options/option_rules.h"

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool is_stats_mode(const char *value) {
  static const char start[] = "truncate(";
  const size_t skip = sizeof start - 1;
  const pm_slice text = pm_slice_of(value);
  int64_t length;
  if (text.size > skip && pm_same_word((pm_slice){text.data, skip}, start) &&
      ends_with(value, ")")) {
    return pm_parse_int64(&length, (pm_slice){text.data + skip, text.size - skip - 1}) &&
           length > 0 && length <= INT32_MAX;
  }
  return pm_is_among(text, "none counts full");
}

/* Returns NULL if the value is well formed, and otherwise a description of what is expected. */
static const char *misspelling(const paimon_option *option, pm_option_type type) {
  const pm_slice text = pm_slice_of(option->value);
  int64_t number;
  pm_value real;
  paimon_error ignored;
  const pm_options alone = {option, 1};
  switch (type) {
    case PM_OPTION_FLAG:
      return pm_is_among(text, "true false") ? NULL : "true or false";
    case PM_OPTION_INT:
      return pm_parse_int64(&number, text) && number == (int32_t)number ? NULL : "a 32-bit integer";
    case PM_OPTION_LONG:
      return pm_parse_int64(&number, text) ? NULL : "an integer";
    case PM_OPTION_REAL:
      return pm_java_parse(&real, &pm_type_double, text) ? NULL : "a number";
    case PM_OPTION_SIZE:
      return pm_option_bytes(&number, &alone, option->key, &ignored) == PAIMON_OK
                 ? NULL
                 : "a size such as '128 mb'";
    case PM_OPTION_DURATION:
      return pm_option_millis(&number, &alone, option->key, &ignored) == PAIMON_OK
                 ? NULL
                 : "a duration such as '1 h'";
    case PM_OPTION_MAP:
      return strchr(option->value, ':') != NULL ? NULL : "a list such as '0:a,1:b'";
    case PM_OPTION_TEXT:
      return !ends_with(option->key, ".stats-mode") || is_stats_mode(option->value)
                 ? NULL
                 : "none, counts, truncate(N) or full";
    default:
      return NULL;
  }
}

static paimon_status check_unknown(const char *key, bool deliberate, paimon_error *err) {
  if ((pm_key_sensitivity(key) & PM_KEY_SECRET) != 0) {
    return pm_invalid(err, "option '%s' looks like a credential, and those are never stored", key);
  }
  return pm_option_refuse_unknown(key, deliberate, err);
}

paimon_status pm_option_check_storable(const paimon_option *option, bool deliberate,
                                       paimon_error *err) {
  const char *key = option->key;
  const pm_option_id id = pm_opt_find(key);
  const pm_option_spec *spec = &pm_option_specs[id];
  if (id == PM_OPT_UNKNOWN) {
    return check_unknown(key, deliberate, err);
  }
  if (pm_opt_has_trait(id, PM_NEVER_STORED)) {
    return pm_invalid(err, "option '%s' is for opening a table, and cannot be stored in one", key);
  }
  const char *choices = spec->storable != NULL ? spec->storable : spec->words;
  if (choices != NULL && !pm_is_among(pm_slice_of(option->value), choices)) {
    return pm_invalid(err, "option '%s' cannot be '%s'; the choices are: %s", key, option->value,
                      choices);
  }
  const char *wanted = misspelling(option, spec->type);
  if (wanted != NULL) {
    return pm_invalid(err, "option '%s' must be %s, not '%s'", key, wanted, option->value);
  }
  PM_TRY(pm_options_allow(&(pm_options){option, 1}, PM_STORING, err));
  return pm_options_allow(&(pm_options){option, 1}, PM_READING, err);
}
