/* The text settings of a context, which say how to reach object stores and catalogs. */
#pragma once

#include "engine/base/options/options.h"
#include "engine/io/http/http.h"
#include "engine/io/schemes.h"

/* The settings at one moment. Reference-counted (engine/base/object.h); a change makes a copy. */
typedef struct pm_storage_settings {
  pm_object object;
  pm_arena arena;
  pm_options options; /* Under their main names, not aliases. Values are checked and not empty. */
  pm_http http;
  pm_names allowed_paths; /* The items of "allow_paths". */
} pm_storage_settings;

/* Applies `changes` to a copy of `base`, or to the defaults if that is NULL. An empty value unsets
 * a setting. A key may have any of its spellings, and an unknown key is ignored. */
paimon_status pm_storage_settings_new(pm_storage_settings **out, const pm_storage_settings *base,
                                      const pm_options *changes, paimon_error *err);

/* The main name of the setting, such as "s3.access-key" for "fs.s3a.access.key", or NULL. */
const char *pm_setting_name(const char *key);
bool pm_setting_is_secret(const char *key);
/* Whether a catalog may supply this setting along with a table. */
bool pm_setting_may_be_vended(const char *key);
/* Fails unless `value` suits the setting `name`. The message quotes `origin`, never `value`. */
paimon_status pm_setting_check(const char *name, const char *value, const char *origin,
                               paimon_error *err);

/* The reasons why a table option's value may be a credential. */
typedef enum pm_key_flag {
  PM_KEY_STORAGE = 1 << 0, /* It belongs to a storage scheme, or is another setting of a context. */
  PM_KEY_SECRET = 1 << 1,  /* It has a word such as "password" or "token". */
} pm_key_flag;

/* The flags of pm_key_flag that apply to an option's key; 0 for an ordinary option. */
unsigned pm_key_sensitivity(const char *key);

/* Replaces `secret`, which may be NULL, with stars wherever the message quotes it from a server. */
void pm_error_hide(paimon_error *err, const char *secret);
