/* The registry of storage schemes, such as file: and s3://. No other code tests for one by name.
 * To add a store, define its pm_scheme beside its code and list it in schemes.c. */
#pragma once

#include "engine/io/fs.h"

struct pm_storage;

typedef enum pm_setting_type {
  PM_SETTING_TEXT,
  PM_SETTING_SECRET, /* Its value is never shown. */
  PM_SETTING_WORD,
  PM_SETTING_ENDPOINT,
  PM_SETTING_FLAG,
  PM_SETTING_RETRIES,
  PM_SETTING_DURATION,
  PM_SETTING_PART_SIZE,
} pm_setting_type;

/* A setting such as "s3.access-key". Users may write a dot for a dash: "s3.access.key". */
typedef struct pm_setting {
  const char *name;
  pm_setting_type type;
  const char *other_name; /* An alias, or NULL. */
  bool from_user_only;    /* It is ignored if a catalog sends it. */
} pm_setting;

/* The file system that a pm_storage (storage.h) has set up for a scheme. */
typedef struct pm_mount {
  const struct pm_scheme *scheme;
  const pm_fs *fs;
  const void *object; /* The shared object that holds `fs`, or NULL. The storage releases it. */
} pm_mount;

typedef enum pm_scheme_flag {
  /* Its paths are the operating system's. It also serves locations that are not URLs, and
   * paimon_context_add_fs cannot replace it. */
  PM_SCHEME_LOCAL = 1 << 0,
  /* Two URLs that differ only in the scheme's name are the same file. */
  PM_SCHEME_NAMES_ARE_ALIASES = 1 << 1,
  PM_SCHEME_FROM_CALLER = 1 << 2, /* It comes from paimon_context_add_fs. */
} pm_scheme_flag;

/* Each list ends with NULL, or with a setting of no name. Only the list `names` is required. */
typedef struct pm_scheme {
  const char *const *names; /* What comes before "://". */
  unsigned flags;
  const pm_setting *settings;
  /* The usual prefix of its settings, such as "s3.", and then aliases such as "fs.s3a.". */
  const char *const *setting_prefixes;
  /* Any key that starts with one of these, in any letter case, counts as a storage setting even if
   * it is not among `settings`. So it is refused as a table's option (see pm_key_sensitivity). */
  const char *const *key_prefixes;
  /* Sets `out->fs` and `out->object` when `storage` first needs the scheme. Schemes with the same
   * `mount` share the result. `parent` is NULL, or after pm_storage_derive the parent's file
   * system. It runs under pm_storage_lock, so it must not make requests. `mount` is NULL for the
   * local scheme and for those from paimon_context_add_fs. */
  paimon_status (*mount)(pm_mount *out, struct pm_storage *storage, const pm_fs *parent,
                         paimon_error *err);
} pm_scheme;

#define PM_TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The built-in schemes, and then NULL. */
extern const pm_scheme *const pm_schemes[];

/* The length of the scheme's name that `text` starts with; 0 if it starts with none. */
size_t pm_scheme_name_size(const char *text);
bool pm_scheme_has_name(const pm_scheme *scheme, pm_slice name);
const pm_scheme *pm_scheme_named(pm_slice name);
/* The built-in scheme of "name://...". NULL if there is none, or if `url` has another form. */
const pm_scheme *pm_scheme_of(const char *url);
/* Whether the schemes of two URLs are aliases, like s3:// and s3a://. */
bool pm_schemes_are_aliases(const char *url, const char *other);

/* The path within `location` if that is a local path or a file: URL, and otherwise NULL. */
const char *pm_local_path_of(const char *location);
