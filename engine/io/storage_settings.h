/* The settings by which servers are reached. */
#pragma once

#include "engine/base/options/options.h"
#include "engine/io/http/http.h"

/* As they were at one moment. Shared (engine/base/object.h). */
typedef struct pm_storage_settings {
  pm_object object;
  pm_arena arena;
  pm_options options; /* By their usual names, checked, and never empty. */
  pm_http http;
  pm_names allowed_paths; /* The items of "allow_paths". */
} pm_storage_settings;

/* The usual name of the setting that `key` stands for, or NULL. */
const char *pm_setting_name(const char *key);
bool pm_setting_is_secret(const char *name);

/* `base`, or with NULL the defaults, after `changes`, in which an empty value unsets. Keys may have
 * any of their spellings; one that is no setting's is passed over. */
paimon_status pm_storage_settings_new(pm_storage_settings **out, const pm_storage_settings *base,
                                      const pm_options *changes, paimon_error *err);

/* Fails unless `value` suits the setting `name`. The message says `origin` and never the value. */
paimon_status pm_setting_check(const char *name, const char *value, const char *origin,
                               paimon_error *err);

/* Blots out `secret`, which may be NULL, wherever a server's words have put it into the message. */
void pm_error_hide(paimon_error *err, const char *secret);
