#include "engine/meta/paths/confine.h"

/* Whether one of the folders in `path`, after its first `start` bytes, may be a symbolic link. */
static bool passes_link(const char *path, size_t start) {
  char folder[PM_PATH_MAX];
  for (const char *slash = strchr(path + start, '/'); slash != NULL;
       slash = strchr(slash + 1, '/')) {
    const size_t size = (size_t)(slash - path);
    if (size >= sizeof folder) {
      return true;
    }
    memcpy(folder, path, size);
    folder[size] = 0;
    if (pm_may_be_link(folder)) {
      return true;
    }
  }
  return false;
}

bool pm_confined(const pm_branch *branch, const char *path) {
  const size_t root = pm_branch_table_path(branch).size;
  return strncmp(path, branch->path, root) == 0 && path[root] == '/' &&
         strstr(path + root, "/../") == NULL && strcmp(strrchr(path, '/'), "/..") != 0 &&
         !(pm_fs_is_local(branch->fs) && passes_link(path, root + 1));
}

paimon_status pm_confined_check(const pm_branch *branch, const char *path, paimon_error *err) {
  return pm_confined(branch, path)
             ? PAIMON_OK
             : pm_invalid(err, "'%s' may lie outside the table's directory, or behind a link",
                          path);
}

paimon_status pm_confined_remove(const pm_branch *branch, const char *path, paimon_error *err) {
  PM_TRY(pm_confined_check(branch, path, err));
  return branch->fs->remove(branch->fs, path, err);
}

paimon_status pm_confined_replace(const pm_branch *branch, const char *path, pm_slice bytes,
                                  bool durable, paimon_error *err) {
  PM_TRY(pm_confined_check(branch, path, err));
  return branch->fs->replace(branch->fs, path, bytes, durable, err);
}
