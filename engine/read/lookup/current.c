/* Tells from four `stat` calls whether an open local table still has the latest snapshot and
 * schema, so that it can be used again with its cache of keys (key_directory.h). */
#include <inttypes.h>
#include <stdio.h>

#include "engine/base/os/file.h"
#include "engine/io/local.h"
#include "engine/read/table.h"
#include "engine/scan/fallback.h"
#include "paimonlite/sys/planner.h"

static paimon_status identify(pm_cache_key *key, const pm_branch *branch, const char *kind,
                              int64_t id) {
  char path[PM_PATH_MAX];
  const int size = snprintf(path, sizeof path, "%s/%s/%s-%" PRId64, branch->path, kind, kind, id);
  return size < 0 || (size_t)size >= sizeof path ? PAIMON_INVALID
                                                 : pm_local_identify(key->file, path);
}

/* Whether the snapshot or schema file `id`, from which `parsed` was read, is the latest. Ids have
 * no gaps, and expiry removes the oldest first. So if the next file is absent, and afterwards this
 * file is still the same, it was the latest at a moment between the two tests. */
static bool is_latest(const pm_branch *branch, const char *kind, pm_cached cached, int64_t id,
                      const void *parsed) {
  pm_cache_key key = {.kind = cached};
  if (id == INT64_MAX || identify(&key, branch, kind, id + 1) != PAIMON_NOT_FOUND ||
      identify(&key, branch, kind, id) != PAIMON_OK) {
    return false;
  }
  const void *known = pm_cache_get(branch->cache, key);
  const bool same = known == parsed;
  pm_release(known);
  return same;
}

bool paimon_table_is_current(const paimon_table *table) {
  const pm_store *store = table->store;
  const pm_branch *branch = &store->branch;
  return branch->fs == &pm_local_fs && table->view == PM_VIEW_ROWS &&
         pm_fallback_name(store) == NULL && store->snapshot != NULL && store->origin == NULL &&
         !store->in_the_past &&
         is_latest(branch, "snapshot", PM_CACHED_SNAPSHOT, store->snapshot->id, store->snapshot) &&
         is_latest(branch, "schema", PM_CACHED_SCHEMA, store->schema->id, store->schema);
}
