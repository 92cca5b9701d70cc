#include "engine/io/storage.h"

#include "engine/base/os/thread.h"
#include "engine/io/caller_fs.h"

struct pm_storage {
  pm_object object;
  pm_storage *parent; /* Set by pm_storage_derive: its settings and file systems are used. */
  pm_credential_source *credentials;
  pm_storage_settings *settings;
  pm_buffer mounts; /* Of pm_mount. */
};

static pm_mutex lock = PM_MUTEX_INIT;

void pm_storage_lock(void) {
  pm_lock(&lock);
}

void pm_storage_unlock(void) {
  pm_unlock(&lock);
}

static void prepare_for_fork(void) {
  pm_lock_around_forks(pm_storage_lock, pm_storage_unlock);
}

static pm_storage *root_of(pm_storage *storage) {
  return storage->parent != NULL ? storage->parent : storage;
}

static void storage_clear(void *self) {
  pm_storage *storage = self;
  for (size_t i = 0; i < PM_ITEM_COUNT(storage->mounts, pm_mount); i++) {
    pm_release(PM_ITEMS(storage->mounts, pm_mount)[i].object);
  }
  pm_buffer_release(&storage->mounts);
  pm_release(storage->parent);
  pm_release(storage->credentials);
  pm_release(storage->settings);
}

paimon_status pm_storage_new(pm_storage **out, paimon_error *err) {
  static pm_once once = PM_ONCE_INIT;
  pm_run_once(&once, prepare_for_fork);
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, storage_clear));
  return pm_release_if_failed(out, pm_storage_settings_new(&(*out)->settings, NULL, NULL, err));
}

paimon_status pm_storage_derive(pm_storage **out, pm_storage *parent, pm_credential_source *source,
                                paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, storage_clear));
  (*out)->parent = pm_retain(root_of(parent));
  (*out)->credentials = pm_retain(source);
  return PAIMON_OK;
}

/* ---- Settings ---- */

pm_storage_settings *pm_storage_settings_of(pm_storage *storage) {
  pm_storage_lock();
  pm_storage_settings *settings = pm_retain(root_of(storage)->settings);
  pm_storage_unlock();
  return settings;
}

static paimon_status change(pm_storage *root, const pm_options *changes,
                            const pm_interrupt *interrupt, paimon_error *err) {
  pm_storage_settings *next;
  pm_storage_lock();
  const paimon_status status = pm_storage_settings_new(&next, root->settings, changes, err);
  if (status == PAIMON_OK) {
    if (interrupt != NULL) {
      next->http.interrupt = *interrupt;
    }
    pm_release(root->settings);
    root->settings = next;
  }
  pm_storage_unlock();
  return status;
}

paimon_status pm_storage_set(pm_storage *storage, const char *key, const char *value,
                             paimon_error *err) {
  if (pm_setting_name(key) == NULL) {
    return pm_fail(err, PAIMON_NOT_FOUND, "no setting '%s'", key);
  }
  return change(root_of(storage), &(pm_options){&(paimon_option){key, value}, 1}, NULL, err);
}

paimon_status pm_storage_set_interrupt(pm_storage *storage, pm_interrupt interrupt,
                                       paimon_error *err) {
  return change(root_of(storage), NULL, &interrupt, err);
}

paimon_status pm_storage_vend(pm_storage_settings **out, int64_t *expires_millis,
                              pm_storage *storage, paimon_error *err) {
  pm_credential_source *source = storage->credentials;
  *out = NULL;
  *expires_millis = 0;
  if (source == NULL) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  pm_options given = {0};
  paimon_status status = source->vend(&given, expires_millis, source, &arena, err);
  if (status == PAIMON_OK) {
    status = pm_within(pm_storage_settings_new(out, NULL, &given, err), err,
                       "the catalog's storage credentials");
  }
  pm_arena_release(&arena);
  return status;
}

/* ---- File systems. The static functions are called with the lock. ---- */

/* The file system that the caller has added for the scheme `name`, or NULL. */
static const pm_fs *find_callers(const pm_storage *root, pm_slice name) {
  const pm_mount *mounts = PM_ITEMS(root->mounts, pm_mount);
  for (size_t i = 0; i < PM_ITEM_COUNT(root->mounts, pm_mount); i++) {
    const pm_scheme *scheme = mounts[i].scheme;
    if ((scheme->flags & PM_SCHEME_FROM_CALLER) != 0 && pm_scheme_has_name(scheme, name)) {
      return mounts[i].fs;
    }
  }
  return NULL;
}

/* Gives the file system of a built-in scheme, and sets it up on first use. */
static paimon_status find_or_mount(const pm_fs **out, pm_storage *storage, const pm_scheme *scheme,
                                   paimon_error *err) {
  const pm_mount *mounts = PM_ITEMS(storage->mounts, pm_mount);
  for (size_t i = 0; i < PM_ITEM_COUNT(storage->mounts, pm_mount); i++) {
    if (mounts[i].scheme->mount == scheme->mount) {
      *out = mounts[i].fs;
      return PAIMON_OK;
    }
  }
  const pm_fs *parent = NULL;
  if (storage->parent != NULL) {
    PM_TRY(find_or_mount(&parent, storage->parent, scheme, err));
  }
  pm_mount mount = {.scheme = scheme};
  if (!pm_buffer_reserve(&storage->mounts, sizeof mount)) {
    return pm_no_memory(err);
  }
  PM_TRY(scheme->mount(&mount, storage, parent, err));
  pm_buffer_append(&storage->mounts, &mount, sizeof mount);
  *out = mount.fs;
  return PAIMON_OK;
}

static paimon_status add_callers(pm_storage *root, const char *scheme, const paimon_fs *fs,
                                 paimon_error *err) {
  pm_mount mount;
  if (find_callers(root, pm_slice_of(scheme)) != NULL) {
    return pm_fail(err, PAIMON_EXISTS, "there is a file system for '%s' already", scheme);
  }
  if (!pm_buffer_reserve(&root->mounts, sizeof mount)) {
    return pm_no_memory(err);
  }
  PM_TRY(pm_caller_fs_mount(&mount, scheme, fs, err));
  pm_buffer_append(&root->mounts, &mount, sizeof mount);
  return PAIMON_OK;
}

paimon_status pm_storage_add_fs(pm_storage *storage, const char *scheme, const paimon_fs *fs,
                                paimon_error *err) {
  const pm_scheme *built_in = pm_scheme_named(pm_slice_of(scheme));
  if (scheme[0] == 0 || scheme[pm_scheme_name_size(scheme)] != 0 ||
      (built_in != NULL && (built_in->flags & PM_SCHEME_LOCAL) != 0)) {
    return pm_invalid(err, "'%s' cannot be a file system's scheme", scheme);
  }
  pm_storage_lock();
  const paimon_status status = add_callers(root_of(storage), scheme, fs, err);
  pm_storage_unlock();
  return status;
}

paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err) {
  *fs = &pm_local_fs;
  *path = pm_local_path_of(location);
  if (*path != NULL) {
    return PAIMON_OK;
  }
  *path = location;
  const pm_slice name = {(const uint8_t *)location, pm_scheme_name_size(location)};
  const pm_scheme *built_in = pm_scheme_named(name);
  paimon_status status = PAIMON_OK;
  pm_storage_lock();
  *fs = find_callers(root_of(storage), name);
  if (*fs == NULL && built_in != NULL) {
    status = find_or_mount(fs, storage, built_in, err);
  } else if (*fs == NULL) {
    status = pm_unsupported(err, "'%s': the file system '%.*s' is not supported", location,
                            (int)name.size, location);
  }
  pm_storage_unlock();
  return status;
}
