#include "engine/meta/options/option_rules.h"

#include "engine/base/advice.h"
#include "engine/base/buffer.h"
#include "engine/base/spelling.h"

/* ---- Unknown keys ---- */

/* The known keys that resemble a given one: `nearest` is the fewest edits away, and `longer` is the
 * shortest that ends in the given key. */
typedef struct likeness {
  const char *nearest;
  size_t edits;
  const char *longer;
} likeness;

/* Whether `name` is `key` after a prefix, as "file.format" is for "format". */
static bool ends_in(const char *name, const char *key) {
  const size_t size = strlen(name);
  const size_t key_size = strlen(key);
  return size > key_size && name[size - key_size - 1] == '.' &&
         strcmp(name + size - key_size, key) == 0;
}

static void compare_with(likeness *found, const char *name, const char *key) {
  const size_t edits = pm_edits_between(pm_slice_of(name), pm_slice_of(key));
  if (edits < found->edits) {
    found->edits = edits;
    found->nearest = name;
  }
  if (ends_in(name, key) && (found->longer == NULL || strlen(name) < strlen(found->longer))) {
    found->longer = name;
  }
}

static likeness likeness_of(const char *key) {
  likeness found = {.edits = SIZE_MAX};
  for (const pm_option_spec *spec = pm_option_specs; spec->key != NULL; spec++) {
    if (strchr(spec->key, '*') == NULL) {
      compare_with(&found, spec->key, key);
    }
    for (const char *const *old = spec->old_keys; old != NULL && *old != NULL; old++) {
      compare_with(&found, *old, key);
    }
  }
  return found;
}

static paimon_status refuse_with_our_keys(const char *key, paimon_error *err) {
  pm_buffer ours = {0};
  for (pm_option_id id = 0; id < PM_OPT_UNKNOWN; id++) {
    if (pm_opt_has_trait(id, PM_OURS)) {
      pm_buffer_format(&ours, " %s", pm_opt_key(id));
    }
  }
  const char *list = pm_buffer_string(&ours);
  const paimon_status status =
      list == NULL ? pm_no_memory(err)
                   : pm_invalid(err,
                                "unknown option '%s'; keys such as threads go to %s, "
                                "and a table takes Paimon's options and these:%s",
                                key, pm_advice()->settings, list);
  pm_buffer_release(&ours);
  return status;
}

paimon_status pm_option_refuse_unknown(const char *key, bool deliberate, paimon_error *err) {
  const likeness found = likeness_of(key);
  if (deliberate && found.edits > 2 && key[0] != 0) {
    return PAIMON_OK;
  }
  const char *meant = pm_is_slip(found.edits, pm_slice_of(key)) ? found.nearest : found.longer;
  return meant != NULL ? pm_invalid(err, "unknown option '%s'; did you mean '%s'?", key, meant)
                       : refuse_with_our_keys(key, err);
}

paimon_status pm_option_check_stays_off(pm_option_id id, const pm_options *before,
                                        const pm_options *after, paimon_error *err) {
  if (pm_opt_has_trait(id, PM_STAYS_OFF) && pm_opt_is(before, id, "false") &&
      !pm_opt_is(after, id, "false")) {
    return pm_invalid(err, "option '%s' cannot be turned on again: %s", pm_opt_key(id),
                      pm_option_specs[id].reason);
  }
  return PAIMON_OK;
}

paimon_status pm_options_allow_except(const pm_options *options, pm_option_id exempt,
                                      pm_option_operation operation, paimon_error *err) {
  const paimon_option unset = {pm_opt_key(exempt), NULL};
  pm_arena arena = {0};
  pm_options others;
  paimon_status status = pm_options_merge(&others, &arena, options, &(pm_options){&unset, 1}, err);
  if (status == PAIMON_OK) {
    status = pm_options_allow(&others, operation, err);
  }
  pm_arena_release(&arena);
  return status;
}

/* ---- Overrides ---- */

static paimon_status check_override(const paimon_option *given, const pm_options *stored,
                                    paimon_error *err) {
  const pm_option_id id = pm_opt_find(given->key);
  const char *current = pm_option(stored, given->key);
  if (id == PM_OPT_UNKNOWN && current == NULL) {
    return pm_option_refuse_unknown(given->key, false, err);
  }
  /* We refuse encrypted tables. Emptying the option would evade that, and write plain files. */
  if (pm_opt_has_trait(id, PM_ENCRYPTS) && current != NULL && current[0] != 0 &&
      (given->value == NULL || given->value[0] == 0)) {
    return pm_invalid(
        err, "option '%s' asks for encryption, and cannot be turned off by opening the table",
        given->key);
  }
  PM_TRY(pm_option_check_stays_off(id, stored, &(pm_options){given, 1}, err));
  if (!pm_opt_has_trait(id, PM_DEFINES_LAYOUT)) {
    return PAIMON_OK;
  }
  current = current != NULL ? current : pm_opt_text(stored, id);
  current = current != NULL ? current : "";
  return pm_same_word(pm_slice_of(given->value), current)
             ? PAIMON_OK
             : pm_invalid(err, "option '%s' defines how the table is stored, and is '%s', not '%s'",
                          given->key, current, given->value);
}

paimon_status pm_options_check_overrides(const pm_options *overrides, const pm_options *stored,
                                         paimon_error *err) {
  for (size_t i = 0; i < overrides->count; i++) {
    PM_TRY(check_override(&overrides->items[i], stored, err));
  }
  bool forced;
  return pm_opt_flag(&forced, overrides, PM_OPT_FORCE_WRITE, err);
}

/* Returns the stored option that the override `given` removes, or else PM_OPT_UNKNOWN. */
static pm_option_id removed_by(const paimon_option *given, const pm_options *stored) {
  const pm_option_id id = given->value[0] == 0 ? pm_opt_find(given->key) : PM_OPT_UNKNOWN;
  return id != PM_OPT_UNKNOWN && pm_option_specs[id].default_value == NULL &&
                 pm_opt_given(stored, id) != NULL
             ? id
             : PM_OPT_UNKNOWN;
}

paimon_status pm_options_override(pm_options *out, pm_arena *arena, const pm_options *stored,
                                  const pm_options *overrides, paimon_error *err) {
  PM_TRY(pm_options_merge(out, arena, stored, overrides, err));
  for (size_t i = 0; i < overrides->count; i++) {
    const pm_option_id id = removed_by(&overrides->items[i], stored);
    while (id != PM_OPT_UNKNOWN && pm_opt_given(out, id) != NULL) {
      const paimon_option unset = {pm_opt_setting(out, id).key, NULL};
      PM_TRY(pm_options_merge(out, arena, out, &(pm_options){&unset, 1}, err));
    }
  }
  return PAIMON_OK;
}
