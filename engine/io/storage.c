#include "engine/io/storage.h"

#include <pthread.h>

#include "engine/io/caller_fs.h"

struct pm_storage {
  pm_object object;
  pm_storage *parent; /* If there is one, it has the settings and the caller's file systems. */
  pm_vendor *vendor;
  pm_storage_settings *settings;
  pm_caller_fs *callers;
};

/* One lock guards every storage, so that fork() can wait for it. It is never held over a request.
 */
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
  pthread_mutex_lock(&guard);
}

static void unlock(void) {
  pthread_mutex_unlock(&guard);
}

static void prepare_for_fork(void) {
  pthread_atfork(lock, unlock, unlock);
}

static pm_storage *root_of(pm_storage *storage) {
  return storage->parent != NULL ? storage->parent : storage;
}

static void storage_clear(void *self) {
  const pm_storage *storage = self;
  pm_release(storage->parent);
  pm_release(storage->vendor);
  pm_release(storage->settings);
  pm_release(storage->callers);
}

paimon_status pm_storage_new(pm_storage **out, paimon_error *err) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_for_fork);
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, storage_clear));
  const paimon_status status = pm_storage_settings_new(&(*out)->settings, NULL, NULL, err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}

paimon_status pm_storage_derive(pm_storage **out, pm_storage *parent, pm_vendor *vendor,
                                paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, storage_clear));
  (*out)->parent = pm_retain(root_of(parent));
  (*out)->vendor = pm_retain(vendor);
  return PAIMON_OK;
}

/* ---- Settings ---- */

pm_storage_settings *pm_storage_settings_of(pm_storage *storage) {
  lock();
  pm_storage_settings *settings = pm_retain(root_of(storage)->settings);
  unlock();
  return settings;
}

static paimon_status change(pm_storage *root, const pm_options *changes,
                            const pm_interrupt *interrupt, paimon_error *err) {
  pm_storage_settings *next;
  lock();
  const paimon_status status = pm_storage_settings_new(&next, root->settings, changes, err);
  if (status == PAIMON_OK) {
    if (interrupt != NULL) {
      next->http.interrupt = *interrupt;
    }
    pm_release(root->settings);
    root->settings = next;
  }
  unlock();
  return status;
}

paimon_status pm_storage_set(pm_storage *storage, const char *key, const char *value,
                             paimon_error *err) {
  return pm_setting_name(key) == NULL
             ? pm_fail(err, PAIMON_NOT_FOUND, "no setting '%s'", key)
             : change(root_of(storage), &(pm_options){&(paimon_option){key, value}, 1}, NULL, err);
}

paimon_status pm_storage_set_interrupt(pm_storage *storage, pm_interrupt interrupt,
                                       paimon_error *err) {
  return change(root_of(storage), NULL, &interrupt, err);
}

/* ---- File systems ---- */

static size_t scheme_size(const char *text) {
  return strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789+-.");
}

/* With the lock held. */
static const pm_fs *find_caller(const pm_storage *root, pm_slice scheme) {
  const pm_caller_fs *caller = root->callers;
  while (caller != NULL && !pm_slice_is(scheme, caller->scheme)) {
    caller = caller->next;
  }
  return caller == NULL ? NULL : &caller->fs;
}

paimon_status pm_storage_add_fs(pm_storage *storage, const char *scheme, const paimon_fs *fs,
                                paimon_error *err) {
  if (scheme[0] == 0 || scheme[scheme_size(scheme)] != 0 || strcmp(scheme, "file") == 0) {
    return pm_invalid(err, "'%s' cannot be a file system's scheme", scheme);
  }
  pm_storage *root = root_of(storage);
  pm_caller_fs *added = NULL;
  lock();
  const paimon_status status =
      find_caller(root, pm_slice_of(scheme)) != NULL
          ? pm_fail(err, PAIMON_EXISTS, "there is a file system for '%s' already", scheme)
          : pm_caller_fs_new(&added, scheme, fs, err);
  if (status == PAIMON_OK) {
    added->next = root->callers;
    root->callers = added;
  }
  unlock();
  return status;
}

paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err) {
  const pm_slice scheme = {(const uint8_t *)location, scheme_size(location)};
  *fs = &pm_local_fs;
  *path = location;
  if (strncmp(location, "file:", 5) == 0) {
    *path += strncmp(location, "file:///", 8) == 0 ? 7 : 5;
    return PAIMON_OK;
  }
  if (scheme.size == 0 || strncmp(location + scheme.size, "://", 3) != 0) {
    return PAIMON_OK;
  }
  lock();
  *fs = find_caller(root_of(storage), scheme);
  unlock();
  return *fs != NULL ? PAIMON_OK
                     : pm_unsupported(err, "'%s': the file system '%.*s' is not supported",
                                      location, (int)scheme.size, location);
}

paimon_status pm_fs_resolve_from(const pm_fs **fs, const char **path, pm_storage *storage,
                                 const pm_fs *from, const char *location, paimon_error *err) {
  PM_TRY(pm_fs_resolve(fs, path, storage, location, err));
  return *fs != &pm_local_fs || (from != NULL && pm_fs_is_local(from))
             ? PAIMON_OK
             : pm_unsupported(err, "a remote table may not name the local file '%s'", location);
}
