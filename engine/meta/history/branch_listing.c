#include "engine/meta/history/branch_listing.h"

#include <xxhash.h>

#include "engine/base/pool.h"

/* One listing of PREFIX covers both "schema/" and "snapshot/". BEYOND sorts after all in them. */
#define PREFIX "s"
#define BEYOND "snapshot0"

/* `path` relative to the branch, or "" if it lies elsewhere. */
static const char *relative(const pm_branch_listing *s, const char *path) {
  const size_t size = strlen(s->branch.path);
  return strncmp(path, s->branch.path, size) == 0 && path[size] == '/' ? path + size + 1 : "";
}

static paimon_status listing_open(pm_file **out, const pm_fs *fs, const char *path,
                                  paimon_error *err) {
  const pm_branch_listing *s = (const pm_branch_listing *)fs;
  const char *name = relative(s, path);
  if (strcmp(name, "snapshot/LATEST") == 0) {
    *out = NULL;
    return pm_fail(err, PAIMON_NOT_FOUND, "'%s' is not needed", path);
  }
  for (size_t i = 0; i < s->listing.count; i++) {
    const pm_directory_entry *entry = &s->listing.entries[i];
    if (strcmp(entry->name, name) == 0 && entry->version != NULL) {
      return fs->wrapped->open_known(out, fs->wrapped, path, entry->size, entry->version, err);
    }
  }
  return fs->wrapped->open(out, fs->wrapped, path, err);
}

static paimon_status listing_list(pm_listing *out, const pm_fs *fs, pm_arena *arena,
                                  const char *path, paimon_error *err) {
  const pm_branch_listing *s = (const pm_branch_listing *)fs;
  const char *folder = relative(s, path);
  if (strcmp(folder, "schema") != 0 && strcmp(folder, "snapshot") != 0) {
    return fs->wrapped->list(out, fs->wrapped, arena, path, err);
  }
  *out = (pm_listing){PM_NEW(arena, pm_directory_entry, s->listing.count), 0};
  PM_ALLOCATED(out->entries);
  const size_t size = strlen(folder);
  for (size_t i = 0; i < s->listing.count; i++) {
    pm_directory_entry entry = s->listing.entries[i];
    if (strncmp(entry.name, folder, size) == 0 && entry.name[size] == '/' &&
        strchr(entry.name + size + 1, '/') == NULL) {
      entry.name += size + 1;
      out->entries[out->count++] = entry;
    }
  }
  return PAIMON_OK;
}

static paimon_status listing_stat(pm_path_info *out, const pm_fs *fs, const char *path,
                                  paimon_error *err) {
  return fs->wrapped->stat(out, fs->wrapped, path, err);
}

/* Lists schema/ and snapshot/ in one request. If they do not fit in one reply, `*complete` stays
 * false, and the cache remembers that so that the request is not wasted again. */
static paimon_status list_branch(bool *complete, pm_branch_listing *s, paimon_error *err) {
  const pm_fs *fs = s->fs.wrapped;
  const pm_cache_key key = {.kind = PM_CACHED_LONG_LISTING,
                            .place = XXH3_64bits(s->branch.path, strlen(s->branch.path))};
  pm_object *mark = pm_cache_get(s->branch.cache, key);
  if (mark == NULL) {
    bool more;
    PM_TRY(fs->list_prefix(&s->listing, &more, fs, &s->arena, s->branch.path, PREFIX, err));
    const size_t count = s->listing.count;
    *complete = !more || (count > 0 && strcmp(s->listing.entries[count - 1].name, BEYOND) >= 0);
    if (!*complete) {
      PM_ALLOCATED(mark = pm_object_new(sizeof *mark, NULL));
      pm_cache_put(s->branch.cache, key, mark, sizeof *mark);
    }
  }
  pm_release(mark);
  return PAIMON_OK;
}

typedef struct latest {
  const pm_branch *branch;
  pm_snapshot *snapshot;
  pm_schema *schema;
} latest;

static paimon_status load_latest(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  latest *l = context;
  return index == 0 ? pm_branch_latest_snapshot(&l->snapshot, l->branch, err)
                    : pm_branch_latest_schema(&l->schema, l->branch, err);
}

paimon_status pm_branch_listing_take(const pm_fs **fs, pm_branch_listing *out,
                                     const pm_branch *branch, size_t threads, bool with_schema,
                                     paimon_error *err) {
  *fs = branch->fs;
  *out = (pm_branch_listing){.fs = {.remote = true,
                                    .wrapped = branch->fs,
                                    .open = listing_open,
                                    .list = listing_list,
                                    .stat = listing_stat},
                             .branch = *branch};
  out->branch.fs = &out->fs;
  bool complete = false;
  if (branch->fs->list_prefix != NULL && branch->fs->open_known != NULL) {
    PM_TRY(list_branch(&complete, out, err));
  }
  if (!complete) {
    return PAIMON_OK;
  }
  latest found = {.branch = &out->branch};
  const pm_loop loop = {load_latest, &found, with_schema ? 2 : 1, threads + 1, PM_TASK_BLOCKING};
  const paimon_status status = pm_parallel_for(NULL, loop, err);
  /* A listing is not atomic: it may have a snapshot but not its schema, or a file that has since
   * been deleted. In those cases, and after any damage, the table is opened without the listing. */
  if (status == PAIMON_OK && (found.snapshot == NULL || found.schema == NULL ||
                              found.snapshot->schema_id <= found.schema->id)) {
    *fs = &out->fs;
  }
  pm_release(found.snapshot);
  pm_release(found.schema);
  return status == PAIMON_INTERRUPTED ? status : PAIMON_OK;
}

void pm_branch_listing_release(pm_branch_listing *listing) {
  pm_arena_release(&listing->arena);
}
