/* Loads manifests through the cache, several at a time where that is faster. */
#include "engine/base/limits.h"
#include "engine/base/os/thread.h"
#include "engine/base/pool.h"
#include "engine/meta/paths/paths.h"

enum {
  SMALLEST_PREFILTERED = 16 << 10,
  BYTES_PER_THREAD = 128 << 10,
  GUESSED_GROWTH = 16, /* The estimated ratio of a decoded manifest's memory to its file's size. */
};

static paimon_status open_manifest(pm_file **out, const pm_store *store, pm_manifest_name name,
                                   paimon_error *err) {
  pm_buffer path = {0};
  *out = NULL;
  pm_buffer_text(&path, store->path);
  pm_buffer_text(&path, "/manifest/");
  pm_buffer_text(&path, name.name);
  const paimon_status status =
      pm_buffer_string(&path) == NULL
          ? pm_no_memory(err)
          : pm_open_unique(out, store, store->branch.fs, (char *)path.data, name.size, err);
  pm_buffer_release(&path);
  return status;
}

/* All of a manifest is needed, so a remote one is fetched in one request. */
static paimon_status decode_remote(pm_manifest **out, pm_file *file, pm_manifest_kind kind,
                                   pm_cache *cache, paimon_error *err) {
  pm_buffer bytes = {0};
  pm_file *copy = NULL;
  paimon_status status = pm_file_read_buffer(&bytes, file, 0, file->size, err);
  if (status == PAIMON_OK) {
    status = pm_file_of_bytes(&copy, file->path, pm_buffer_slice(&bytes), err);
  }
  pm_buffer_release(&bytes);
  if (status == PAIMON_OK) {
    status = pm_manifest_decode(out, copy, kind, NULL, cache, err);
  }
  pm_release(copy);
  return status;
}

static pm_cache_key key_of(const pm_file *file, pm_manifest_kind kind) {
  return pm_cache_key_of(file, PM_CACHED_MANIFEST, kind, 0);
}

/* Decoding with a prefilter is much faster, but the partial result cannot be cached. So a manifest
 * that fits into the cache is prefiltered on its first read, and decoded whole and cached on its
 * second. A remote one is always decoded whole, so that it need not be fetched again. */
static bool worth_prefiltering(pm_cache *cache, const pm_file *file) {
  return !file->remote && file->size >= SMALLEST_PREFILTERED &&
         (file->size > pm_cache_limit(cache) / GUESSED_GROWTH ||
          !pm_cache_seen(cache, pm_cache_key_of(file, PM_CACHED_MARK, 0, 0)));
}

static paimon_status load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                          pm_manifest_name name, const pm_partition_prefilter *prefilter,
                          paimon_error *err) {
  pm_cache *cache = store->context->cache;
  *out = NULL;
  if (name.name == NULL) {
    return pm_manifest_new(out, err);
  }
  pm_file *file;
  PM_TRY(open_manifest(&file, store, name, err));
  paimon_status status = PAIMON_OK;
  *out = pm_cache_get(cache, key_of(file, kind));
  if (*out == NULL) {
    if (file->remote && file->size <= PM_MAX_METADATA_BYTES) {
      status = decode_remote(out, file, kind, cache, err);
    } else {
      const bool prefilters = prefilter != NULL && worth_prefiltering(cache, file);
      status = pm_manifest_decode(out, file, kind, prefilters ? prefilter : NULL, cache, err);
    }
    PM_STEP(pm_within(status, err, "manifest '%s'", file->path));
    if ((*out)->left_out == 0) {
      pm_cache_put(cache, key_of(file, kind), *out,
                   (*out)->arena.size + (*out)->lines.capacity + (*out)->numbers.capacity);
    }
  }

done:
  pm_release(file);
  return status;
}

paimon_status pm_manifest_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                               pm_manifest_name name, paimon_error *err) {
  return load(out, store, kind, name, NULL, err);
}

typedef struct group {
  pm_manifest **manifests;
  const pm_store *store;
  pm_manifest_kind kind;
  const pm_manifest_name *names;
  size_t count;
  const pm_partition_prefilter *prefilter;
  pm_mutex prefilter_lock;
} group;

static paimon_status test_with_lock(bool *wanted, pm_slice partition, void *context,
                                    paimon_error *err) {
  group *g = context;
  pm_lock(&g->prefilter_lock);
  const paimon_status status = g->prefilter->test(wanted, partition, g->prefilter->context, err);
  pm_unlock(&g->prefilter_lock);
  return status;
}

static paimon_status load_one(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  group *g = context;
  const pm_partition_prefilter shared = {test_with_lock, g};
  return g->manifests[index] != NULL
             ? PAIMON_OK
             : load(&g->manifests[index], g->store, g->kind, g->names[index],
                    g->prefilter != NULL ? &shared : NULL, err);
}

/* Fills in the cached manifests whose cache keys cost no request. Returns how many are left. */
static size_t take_cached(const group *g) {
  const pm_fs *fs = g->store->branch.fs;
  size_t left = 0;
  for (size_t i = 0; i < g->count; i++) {
    pm_file *file;
    paimon_error ignored;
    if ((!fs->remote || fs->open_known != NULL) && g->names[i].name != NULL &&
        g->names[i].size > 0 &&
        open_manifest(&file, g->store, g->names[i], &ignored) == PAIMON_OK) {
      g->manifests[i] = pm_cache_get(g->store->context->cache, key_of(file, g->kind));
      pm_release(file);
    }
    left += g->manifests[i] == NULL;
  }
  return left;
}

/* How many more threads the manifests that are not loaded yet would keep busy. */
static size_t useful_threads(const group *g) {
  size_t shares = 0;
  size_t small = 0;
  for (size_t i = 0; i < g->count; i++) {
    const int64_t size = g->manifests[i] == NULL ? PM_MAX(g->names[i].size, 0) : 0;
    shares += size >= BYTES_PER_THREAD;
    small += size >= BYTES_PER_THREAD ? 0 : (size_t)size;
  }
  shares += small / BYTES_PER_THREAD;
  return shares == 0 ? 0 : PM_MIN(shares - 1, (size_t)g->store->context->threads);
}

static paimon_status load_group(group *g, paimon_error *err) {
  pm_loop loop = {load_one, g, g->count, 1, PM_TASK_CPU};
  if (g->store->branch.fs->remote) {
    loop.kind = PM_TASK_BLOCKING;
    loop.slots += take_cached(g) > 1 ? pm_context_requests(g->store->context) : 0;
  } else if (useful_threads(g) > 0 && take_cached(g) > 1) {
    loop.slots += useful_threads(g);
  }
  return pm_parallel_for(NULL, loop, err);
}

paimon_status pm_manifests_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                                const pm_manifest_name *names, size_t count,
                                const pm_partition_prefilter *prefilter, paimon_error *err) {
  group g = {out, store, kind, names, count, prefilter, PM_MUTEX_INIT};
  const paimon_status status = load_group(&g, err);
  pm_mutex_destroy(&g.prefilter_lock);
  return status;
}
