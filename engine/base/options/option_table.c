#include "engine/base/options/option_table.h"

#include <assert.h>

#include "engine/base/options/merge_engines.h"
#include "engine/base/options/option_reasons.h"

#define HONOURED .fate = PM_HONOURED
#define REFUSED(operations, feature) \
  .fate = PM_REFUSED, .refused_for = (operations), .reason = feature
#define IGNORED(why) .fate = PM_IGNORED, .reason = why
#define SERVES(key) IGNORED("It only tunes " key ", which is refused.")
#define OLD_KEYS(...) .old_keys = ((const char *const[]){__VA_ARGS__, NULL})
#define OPTION(id, name, kind, value, ...) \
  {.key = name, .type = PM_OPTION_##kind, .default_value = (value), __VA_ARGS__},

const pm_option_spec pm_option_specs[PM_OPT_UNKNOWN + 1] = {
#include "engine/base/options/option_list.h"
};

/* ---- Keys ---- */

static bool has_old_key(const pm_option_spec *spec, const char *key) {
  for (const char *const *old = spec->old_keys; old != NULL && *old != NULL; old++) {
    if (strcmp(key, *old) == 0) {
      return true;
    }
  }
  return false;
}

/* Java accepts "PARQUET.x" for "parquet.x", and likewise for every file format. So for an option
 * that we refuse, the part before the star matches in any letter case, lest a spelling slip by. */
pm_slice pm_opt_name_in(pm_option_id family, const char *key) {
  const pm_option_spec *spec = &pm_option_specs[family];
  const char *star = strchr(spec->key, '*');
  if (star == NULL || strlen(key) < strlen(spec->key) - 1) {
    return (pm_slice){0};
  }
  const size_t start = (size_t)(star - spec->key);
  const size_t end = strlen(key) - strlen(star + 1);
  const bool starts = spec->fate == PM_REFUSED ? pm_same_letters(key, spec->key, start)
                                               : strncmp(key, spec->key, start) == 0;
  return starts && strcmp(key + end, star + 1) == 0
             ? (pm_slice){(const uint8_t *)key + start, end - start}
             : (pm_slice){0};
}

pm_option_id pm_opt_find(const char *key) {
  for (pm_option_id id = 0; id < PM_OPT_UNKNOWN; id++) {
    if (strcmp(key, pm_opt_key(id)) == 0) {
      return id;
    }
  }
  for (pm_option_id id = 0; id < PM_OPT_UNKNOWN; id++) {
    if (has_old_key(&pm_option_specs[id], key)) {
      return id;
    }
  }
  pm_option_id id = 0;
  while (id < PM_OPT_UNKNOWN && pm_opt_name_in(id, key).data == NULL) {
    id++;
  }
  return id;
}

/* ---- Values ---- */

paimon_option pm_opt_setting(const pm_options *options, pm_option_id id) {
  const pm_option_spec *spec = &pm_option_specs[id];
  const paimon_option own = {spec->key, pm_option(options, spec->key)};
  for (const char *const *old = spec->old_keys; own.value == NULL && old != NULL && *old != NULL;
       old++) {
    const char *value = pm_option(options, *old);
    if (value != NULL) {
      return (paimon_option){*old, value};
    }
  }
  return own;
}

static paimon_option setting_or_default(const pm_options *options, pm_option_id id) {
  paimon_option setting = pm_opt_setting(options, id);
  setting.value = setting.value != NULL ? setting.value : pm_option_specs[id].default_value;
  return setting;
}

const char *pm_opt_text(const pm_options *options, pm_option_id id) {
  return setting_or_default(options, id).value;
}

bool pm_opt_is(const pm_options *options, pm_option_id id, const char *word) {
  const char *text = pm_opt_text(options, id);
  return pm_same_word(pm_trim(pm_slice_of(text != NULL ? text : "")), word);
}

bool pm_opt_is_default(const pm_options *options, pm_option_id id) {
  const char *usual = pm_option_specs[id].default_value;
  return pm_opt_is(options, id, usual != NULL ? usual : "");
}

static paimon_status parse_flag(bool *out, paimon_option setting, pm_option_id id,
                                paimon_error *err) {
  assert(pm_option_specs[id].type == PM_OPTION_FLAG);
  (void)id;
  return pm_option_flag(out, &(pm_options){&setting, 1}, setting.key, err);
}

static paimon_status parse_number(int64_t *out, paimon_option setting, pm_option_id id,
                                  paimon_error *err) {
  const pm_options alone = {&setting, 1};
  const pm_option_type type = pm_option_specs[id].type;
  if (type == PM_OPTION_SIZE) {
    return pm_option_bytes(out, &alone, setting.key, err);
  }
  if (type == PM_OPTION_DURATION) {
    return pm_option_millis(out, &alone, setting.key, err);
  }
  assert(type == PM_OPTION_INT || type == PM_OPTION_LONG);
  return pm_option_integer(out, &alone, setting.key, err);
}

paimon_status pm_opt_flag(bool *out, const pm_options *options, pm_option_id id,
                          paimon_error *err) {
  return parse_flag(out, setting_or_default(options, id), id, err);
}

paimon_status pm_opt_number(int64_t *out, const pm_options *options, pm_option_id id,
                            paimon_error *err) {
  return parse_number(out, setting_or_default(options, id), id, err);
}

paimon_status pm_opt_check_choice(const pm_options *options, pm_option_id id, paimon_error *err) {
  const pm_option_spec *spec = &pm_option_specs[id];
  const paimon_option setting = pm_opt_setting(options, id);
  const char *choices = spec->type == PM_OPTION_FLAG ? "true false" : spec->words;
  return setting.value == NULL || pm_is_among(pm_trim(pm_slice_of(setting.value)), choices)
             ? PAIMON_OK
             : pm_invalid(err, "option '%s' cannot be '%s'; the choices are: %s", setting.key,
                          setting.value, choices);
}

paimon_option pm_opt_member(const pm_options *options, pm_option_id family, const char *name) {
  for (size_t i = options == NULL ? 0 : options->count; i > 0; i--) {
    const pm_slice named = pm_opt_name_in(family, options->items[i - 1].key);
    if (named.data != NULL && pm_slice_is(named, name)) {
      return options->items[i - 1];
    }
  }
  return (paimon_option){pm_opt_key(family), pm_option_specs[family].default_value};
}

bool pm_opt_has_member(const pm_options *options, pm_option_id family, const char *name) {
  return strcmp(pm_opt_member(options, family, name).key, pm_opt_key(family)) != 0;
}

paimon_status pm_opt_member_flag(bool *out, const pm_options *options, pm_option_id family,
                                 const char *name, paimon_error *err) {
  return parse_flag(out, pm_opt_member(options, family, name), family, err);
}

paimon_status pm_opt_member_number(int64_t *out, const pm_options *options, pm_option_id family,
                                   const char *name, paimon_error *err) {
  return parse_number(out, pm_opt_member(options, family, name), family, err);
}

bool pm_is_among(pm_slice text, const char *words) {
  while (words != NULL && *words != 0) {
    const size_t size = strcspn(words, " ");
    if (size == text.size && pm_same_letters(words, (const char *)text.data, size)) {
      return true;
    }
    words += size + (words[size] == ' ');
  }
  return false;
}

/* ---- Refusing ---- */

static paimon_status refuse(paimon_option setting, pm_option_id id, paimon_error *err) {
  const char *feature = pm_option_specs[id].reason;
  return setting.value == NULL || pm_opt_has_trait(id, PM_ENCRYPTS)
             ? pm_unsupported(err, "%s is not supported (%s)", feature, setting.key)
             : pm_unsupported(err, "%s is not supported (%s=%s)", feature, setting.key,
                              setting.value);
}

paimon_status pm_opt_refuse(const pm_options *options, pm_option_id id, paimon_error *err) {
  return refuse(pm_opt_setting(options, id), id, err);
}

static paimon_status allow_one(const pm_options *options, pm_option_id id,
                               pm_option_operation operation, paimon_error *err) {
  const pm_option_spec *spec = &pm_option_specs[id];
  if (strchr(spec->key, '*') != NULL) {
    for (size_t i = 0; i < options->count; i++) {
      const paimon_option *given = &options->items[i];
      if (pm_opt_name_in(id, given->key).data != NULL && given->value != NULL &&
          given->value[0] != 0 && pm_opt_find(given->key) == id) {
        return refuse(*given, id, err);
      }
    }
    return PAIMON_OK;
  }
  const char *value = pm_opt_given(options, id);
  const bool harmless =
      value == NULL || pm_opt_is_default(options, id) ||
      (operation == PM_READING && pm_is_among(pm_trim(pm_slice_of(value)), spec->readable));
  return harmless ? PAIMON_OK : pm_opt_refuse(options, id, err);
}

paimon_status pm_options_allow(const pm_options *options, pm_option_operation operation,
                               paimon_error *err) {
  for (pm_option_id id = 0; options != NULL && options->count > 0 && id < PM_OPT_UNKNOWN; id++) {
    if ((pm_option_specs[id].refused_for & operation) != 0 &&
        !pm_opt_has_trait(id, PM_CASE_BY_CASE)) {
      PM_TRY(allow_one(options, id, operation, err));
    }
  }
  return PAIMON_OK;
}
