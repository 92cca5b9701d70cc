#include "engine/io/storage.h"

struct pm_storage {
  pm_object object;
  const pm_fs *local;
};

paimon_status pm_storage_new(pm_storage **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, NULL));
  (*out)->local = &pm_local_fs;
  return PAIMON_OK;
}

paimon_status pm_fs_resolve(const pm_fs **fs, const char **path, pm_storage *storage,
                            const char *location, paimon_error *err) {
  *fs = storage->local;
  *path = location;
  const size_t scheme = strspn(location, "abcdefghijklmnopqrstuvwxyz0123456789+-.");
  if (strncmp(location, "file:", 5) == 0) {
    *path += strncmp(location, "file:///", 8) == 0 ? 7 : 5;
  } else if (scheme > 0 && strncmp(location + scheme, "://", 3) == 0) {
    return pm_unsupported(err, "'%s': the file system '%.*s' is not supported", location,
                          (int)scheme, location);
  }
  return PAIMON_OK;
}
