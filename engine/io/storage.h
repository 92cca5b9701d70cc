/* The file systems that one context can reach, and its settings for them. Thread-safe. */
#pragma once

#include "engine/io/fs.h"
#include "engine/io/storage_settings.h"
#include "paimonlite/paimon_fs.h"

/* Shared (engine/base/object.h). */
typedef struct pm_storage pm_storage;

paimon_status pm_storage_new(pm_storage **out, paimon_error *err);

/* A source of short-lived credentials, such as a catalog. Shared (engine/base/object.h). */
typedef struct pm_credential_source {
  pm_object object;
  /* Gives settings such as "s3.access-key", and when they expire, in milliseconds since 1970. It is
   * called from any thread, when they are first needed and shortly before they expire. */
  paimon_status (*vend)(pm_options *out, int64_t *expires_millis,
                        struct pm_credential_source *vendor, pm_arena *arena, paimon_error *err);
} pm_credential_source;

/* A view of `parent` that signs with what `vendor` gives. An endpoint among that counts only if
 * `parent` has none set, and never gets the credentials of `parent`. Retains both. */
paimon_status pm_storage_derive(pm_storage **out, pm_storage *parent, pm_credential_source *vendor,
                                paimon_error *err);

/* The present settings, without any vended ones. The caller releases them. */
pm_storage_settings *pm_storage_settings_of(pm_storage *storage);
/* PAIMON_NOT_FOUND if `key` is no setting's. */
paimon_status pm_storage_set(pm_storage *storage, const char *key, const char *value,
                             paimon_error *err);
paimon_status pm_storage_set_interrupt(pm_storage *storage, pm_interrupt interrupt,
                                       paimon_error *err);
paimon_status pm_storage_add_fs(pm_storage *storage, const char *scheme, const paimon_fs *fs,
                                paimon_error *err);

/* The path within `location` if that is a local path or a file: URL, and otherwise NULL. */
const char *pm_local_path_of(const char *location);

/* The file system that serves `location`, a path or URL, and the path within it, which is a
 * suffix of `location`: all of it, unless it is local. The file system lives as long as `storage`.
 * Refuses an unknown scheme by name. */
paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err);
