/* Finding manifests in the cache, or fetching them. */
#include "engine/base/limits.h"
#include "engine/base/os/thread.h"
#include "engine/base/pool.h"
#include "engine/meta/paths/paths.h"

enum {
  SMALLEST_SIFTED = 16 << 10,
  BYTES_PER_THREAD = 128 << 10,
  GUESSED_GROWTH = 16, /* From a file's size to the memory of its lines. */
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

/* Sifting is much faster, but its result serves one query. So a manifest is decoded whole the
 * second time, if the cache can keep it, and always if it would have to be fetched again. */
static bool worth_sifting(pm_cache *cache, const pm_file *file) {
  return !file->remote && file->size >= SMALLEST_SIFTED &&
         (file->size > pm_cache_limit(cache) / GUESSED_GROWTH ||
          !pm_cache_seen(cache, pm_cache_key_of(file, PM_CACHED_MARK, 0, 0)));
}

static paimon_status load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                          pm_manifest_name name, const pm_partition_prefilter *sieve,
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
      const bool prefilters = sieve != NULL && worth_sifting(cache, file);
      status = pm_manifest_decode(out, file, kind, prefilters ? sieve : NULL, cache, err);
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

typedef struct wave {
  pm_manifest **manifests;
  const pm_store *store;
  pm_manifest_kind kind;
  const pm_manifest_name *names;
  size_t count;
  const pm_partition_prefilter *sieve;
  pm_mutex sieve_lock;
} wave;

static paimon_status test_in_turn(bool *wanted, pm_slice partition, void *context,
                                  paimon_error *err) {
  wave *w = context;
  pm_lock(&w->sieve_lock);
  const paimon_status status = w->sieve->test(wanted, partition, w->sieve->context, err);
  pm_unlock(&w->sieve_lock);
  return status;
}

static paimon_status load_one(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  wave *w = context;
  const pm_partition_prefilter shared = {test_in_turn, w};
  return w->manifests[index] != NULL
             ? PAIMON_OK
             : load(&w->manifests[index], w->store, w->kind, w->names[index],
                    w->sieve != NULL ? &shared : NULL, err);
}

/* Takes what the cache has, where asking costs no request. Returns how many are left. */
static size_t take_cached(const wave *w) {
  const pm_fs *fs = w->store->branch.fs;
  size_t left = 0;
  for (size_t i = 0; i < w->count; i++) {
    pm_file *file;
    paimon_error ignored;
    if ((!fs->remote || fs->open_known != NULL) && w->names[i].name != NULL &&
        w->names[i].size > 0 &&
        open_manifest(&file, w->store, w->names[i], &ignored) == PAIMON_OK) {
      w->manifests[i] = pm_cache_get(w->store->context->cache, key_of(file, w->kind));
      pm_release(file);
    }
    left += w->manifests[i] == NULL;
  }
  return left;
}

/* How many more threads the manifests that are not loaded yet would keep busy. */
static size_t useful_threads(const wave *w) {
  size_t shares = 0;
  size_t small = 0;
  for (size_t i = 0; i < w->count; i++) {
    const int64_t size = w->manifests[i] == NULL ? PM_MAX(w->names[i].size, 0) : 0;
    shares += size >= BYTES_PER_THREAD;
    small += size >= BYTES_PER_THREAD ? 0 : (size_t)size;
  }
  shares += small / BYTES_PER_THREAD;
  return shares == 0 ? 0 : PM_MIN(shares - 1, (size_t)w->store->context->threads);
}

static paimon_status load_wave(wave *w, paimon_error *err) {
  pm_loop loop = {load_one, w, w->count, 1, PM_TASK_CPU};
  if (w->store->branch.fs->remote) {
    loop.kind = PM_TASK_BLOCKING;
    loop.slots += take_cached(w) > 1 ? pm_context_requests(w->store->context) : 0;
  } else if (useful_threads(w) > 0 && take_cached(w) > 1) {
    loop.slots += useful_threads(w);
  }
  return pm_parallel_for(NULL, loop, err);
}

paimon_status pm_manifests_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                                const pm_manifest_name *names, size_t count,
                                const pm_partition_prefilter *sieve, paimon_error *err) {
  wave w = {out, store, kind, names, count, sieve, PM_MUTEX_INIT};
  const paimon_status status = load_wave(&w, err);
  pm_mutex_destroy(&w.sieve_lock);
  return status;
}
