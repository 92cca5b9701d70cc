/* A storage holds the file systems that one context can reach, and their settings. Thread-safe. */
#pragma once

#include "engine/io/storage_settings.h"

/* Reference-counted (engine/base/object.h). */
typedef struct pm_storage pm_storage;

paimon_status pm_storage_new(pm_storage **out, paimon_error *err);

/* A source of short-lived credentials, such as a catalog. Reference-counted. */
typedef struct pm_credential_source {
  pm_object object;
  /* Gives settings such as "s3.access-key", and when they expire, in milliseconds since 1970. It is
   * called from any thread, when they are first needed and shortly before they expire. */
  paimon_status (*vend)(pm_options *out, int64_t *expires_millis,
                        struct pm_credential_source *source, pm_arena *arena, paimon_error *err);
} pm_credential_source;

/* Makes a storage that has the settings and file systems of `parent`, but signs requests with the
 * credentials from `source`. An endpoint from `source` is used only if `parent` sets none, and is
 * never sent the credentials of `parent`. Retains both. */
paimon_status pm_storage_derive(pm_storage **out, pm_storage *parent, pm_credential_source *source,
                                paimon_error *err);

/* The current settings, without any from a credential source. The caller releases them. */
pm_storage_settings *pm_storage_settings_of(pm_storage *storage);
/* Asks the storage's credential source for settings, which the caller releases. If it has no
 * source, `*out` is NULL and `*expires_millis` is 0. */
paimon_status pm_storage_vend(pm_storage_settings **out, int64_t *expires_millis,
                              pm_storage *storage, paimon_error *err);
/* Fails with PAIMON_NOT_FOUND if there is no setting `key`. */
paimon_status pm_storage_set(pm_storage *storage, const char *key, const char *value,
                             paimon_error *err);
paimon_status pm_storage_set_interrupt(pm_storage *storage, pm_interrupt interrupt,
                                       paimon_error *err);
paimon_status pm_storage_add_fs(pm_storage *storage, const char *scheme, const paimon_fs *fs,
                                paimon_error *err);

/* One lock guards all storages and the state of their mounts, so that fork() can wait for it. Never
 * hold it during a request, or while calling another function of this file. */
void pm_storage_lock(void);
void pm_storage_unlock(void);

/* Finds the file system that serves `location`, a path or URL. It lives as long as `storage`.
 * `*path` is what to pass to it: the whole URL, or for a local file the path within `location`.
 * An unknown scheme is PAIMON_UNSUPPORTED. */
paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err);
