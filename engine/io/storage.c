#include "engine/io/storage.h"

#include "engine/base/os/thread.h"
#include "engine/base/unique.h"
#include "engine/io/caller_fs.h"
#include "engine/io/s3/s3.h"

struct pm_storage {
  pm_object object;
  pm_storage *parent; /* If there is one, it has the settings and the caller's file systems. */
  pm_credential_source *vendor;
  pm_storage_settings *settings;
  pm_caller_fs *callers;
  pm_s3_fs s3;
  pm_s3_memory s3_memory;
  pm_s3_account *accounts[PM_S3_FAMILIES];
};

/* One lock guards every storage, so that fork() can wait for it. It is never held over a request.
 */
static pm_mutex guard = PM_MUTEX_INIT;

static void lock(void) {
  pm_lock(&guard);
}

static void unlock(void) {
  pm_unlock(&guard);
}

static void prepare_for_fork(void) {
  pm_lock_around_forks(lock, unlock);
}

static pm_storage *root_of(pm_storage *storage) {
  return storage->parent != NULL ? storage->parent : storage;
}

/* ---- Accounts ---- */

/* Variables and profile files are read again this often, since keys in them rotate. */
enum { AMBIENT_MILLIS = 1000, RENEWAL_LEAD_MILLIS = 5 * 60 * 1000 };

static paimon_status vend(pm_storage_settings **out, int64_t *expires_millis,
                          pm_credential_source *vendor, paimon_error *err) {
  pm_arena arena = {0};
  pm_options given = {0};
  paimon_status status = vendor->vend(&given, expires_millis, vendor, &arena, err);
  if (status == PAIMON_OK) {
    status = pm_within(pm_storage_settings_new(out, NULL, &given, err), err,
                       "the catalog's storage credentials");
  }
  pm_arena_release(&arena);
  return status;
}

static paimon_status make_account(pm_s3_account **out, pm_storage *storage, pm_s3_family family,
                                  paimon_error *err) {
  pm_storage_settings *vended = NULL;
  int64_t expires = 0;
  PM_TRY(storage->vendor == NULL ? PAIMON_OK : vend(&vended, &expires, storage->vendor, err));
  pm_storage_settings *settings = pm_storage_settings_of(storage);
  const paimon_status status =
      pm_s3_account_new(out, family, settings, vended == NULL ? NULL : &vended->options, err);
  pm_release(settings);
  pm_release(vended);
  PM_TRY(status);
  const int64_t now = pm_now_millis();
  const int64_t life = PM_MAX(expires, now) - now;
  const int64_t usable = life - PM_MIN(life / 2, (int64_t)RENEWAL_LEAD_MILLIS);
  (*out)->expires_millis = expires;
  (*out)->renew_millis = now + PM_MAX(usable, (int64_t)AMBIENT_MILLIS);
  return PAIMON_OK;
}

static paimon_status account_of(pm_s3_account **out, void *owner, pm_s3_family family,
                                const pm_s3_account *expired, paimon_error *err) {
  pm_storage *storage = owner;
  lock();
  pm_s3_account *kept = storage->accounts[family];
  const bool usable =
      kept != NULL && kept != expired && kept->settings == root_of(storage)->settings;
  *out = usable ? pm_retain(kept) : NULL;
  unlock();
  if (usable && pm_now_millis() < kept->renew_millis) {
    return PAIMON_OK;
  }
  pm_s3_account *made = NULL;
  const paimon_status status = make_account(&made, storage, family, err);
  if (status != PAIMON_OK && status != PAIMON_INTERRUPTED && usable &&
      pm_now_millis() < kept->expires_millis) {
    return PAIMON_OK; /* The vendor is down, but its last keys still work. */
  }
  pm_release(*out);
  *out = made;
  PM_TRY(status);
  lock();
  pm_release(storage->accounts[family]);
  storage->accounts[family] = pm_retain(made);
  unlock();
  return PAIMON_OK;
}

/* ---- Storages ---- */

static void storage_clear(void *self) {
  const pm_storage *storage = self;
  pm_release(storage->parent);
  pm_release(storage->vendor);
  pm_release(storage->settings);
  pm_release(storage->callers);
  for (size_t i = 0; i < PM_S3_FAMILIES; i++) {
    pm_release(storage->accounts[i]);
  }
}

static paimon_status allocate(pm_storage **out, pm_storage *parent, paimon_error *err) {
  pm_storage *storage = *out = pm_object_new(sizeof *storage, storage_clear);
  PM_ALLOCATED(storage);
  storage->parent = pm_retain(parent);
  storage->s3 = (pm_s3_fs){pm_s3_functions, storage, account_of, &root_of(storage)->s3_memory};
  return PAIMON_OK;
}

paimon_status pm_storage_new(pm_storage **out, paimon_error *err) {
  static pm_once once = PM_ONCE_INIT;
  pm_run_once(&once, prepare_for_fork);
  PM_TRY(allocate(out, NULL, err));
  const paimon_status status = pm_storage_settings_new(&(*out)->settings, NULL, NULL, err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}

paimon_status pm_storage_derive(pm_storage **out, pm_storage *parent, pm_credential_source *vendor,
                                paimon_error *err) {
  PM_TRY(allocate(out, root_of(parent), err));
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

const char *pm_local_path_of(const char *location) {
  if (strncmp(location, "file:", 5) == 0) {
    return location + (strncmp(location, "file:///", 8) == 0 ? strlen("file://")
                       : strncmp(location, "file://localhost/", 17) == 0
                           ? strlen("file://localhost")
                           : strlen("file:"));
  }
  const size_t size = scheme_size(location);
  return size == 0 || strncmp(location + size, "://", 3) != 0 ? location : NULL;
}

paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err) {
  const char *local = pm_local_path_of(location);
  *fs = &pm_local_fs;
  *path = local != NULL ? local : location;
  if (local != NULL) {
    return PAIMON_OK;
  }
  const pm_slice scheme = {(const uint8_t *)location, scheme_size(location)};
  lock();
  *fs = find_caller(root_of(storage), scheme);
  unlock();
  if (*fs == NULL && pm_s3_family_of(location) != PM_S3_FAMILIES) {
    *fs = &storage->s3.fs;
  }
  return *fs != NULL ? PAIMON_OK
                     : pm_unsupported(err, "'%s': the file system '%.*s' is not supported",
                                      location, (int)scheme.size, location);
}
