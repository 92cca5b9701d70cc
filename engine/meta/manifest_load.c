/* Finding manifests in the cache, or fetching them. */
#include "engine/base/limits.h"
#include "engine/meta/paths.h"

static paimon_status open_manifest(pm_file **out, const pm_store *store, pm_manifest_name name,
                                   paimon_error *err) {
  pm_buffer path = {0};
  *out = NULL;
  pm_buffer_text(&path, store->path);
  pm_buffer_text(&path, "/manifest/");
  pm_buffer_text(&path, name.name);
  const paimon_status status = pm_buffer_string(&path) == NULL
                                   ? pm_no_memory(err)
                                   : pm_open_unique(out, store->context->cache, store->branch.fs,
                                                    (char *)path.data, name.size, err);
  pm_buffer_release(&path);
  return status;
}

/* All of a manifest is needed, so a remote one is fetched in one request. */
static paimon_status decode_remote(pm_manifest **out, pm_file *file, pm_manifest_kind kind,
                                   paimon_error *err) {
  pm_buffer bytes = {0};
  pm_file *copy = NULL;
  paimon_status status = pm_file_read_buffer(&bytes, file, 0, file->size, err);
  if (status == PAIMON_OK) {
    status = pm_file_of_bytes(&copy, file->path, pm_buffer_slice(&bytes), err);
  }
  pm_buffer_release(&bytes);
  if (status == PAIMON_OK) {
    status = pm_manifest_decode(out, copy, kind, err);
  }
  pm_release(copy);
  return status;
}

static pm_cache_key key_of(const pm_file *file, pm_manifest_kind kind) {
  return pm_cache_key_of(file, PM_CACHED_MANIFEST, kind, 0);
}

paimon_status pm_manifest_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                               pm_manifest_name name, paimon_error *err) {
  *out = NULL;
  if (name.name == NULL) {
    return pm_manifest_new(out, err);
  }
  pm_file *file;
  PM_TRY(open_manifest(&file, store, name, err));
  paimon_status status = PAIMON_OK;
  *out = pm_cache_get(store->context->cache, key_of(file, kind));
  if (*out == NULL) {
    const bool whole = file->remote && file->size <= PM_MAX_METADATA_BYTES;
    status = (whole ? decode_remote : pm_manifest_decode)(out, file, kind, err);
    PM_STEP(pm_within(status, err, "manifest '%s'", file->path));
    pm_cache_put(store->context->cache, key_of(file, kind), *out,
                 (*out)->arena.size + (*out)->lines.capacity);
  }

done:
  pm_release(file);
  return status;
}

typedef struct wave {
  pm_manifest **manifests;
  const pm_store *store;
  pm_manifest_kind kind;
  const pm_manifest_name *names;
} wave;

static paimon_status load_one(size_t index, void *context, paimon_error *err) {
  const wave *w = context;
  return w->manifests[index] != NULL
             ? PAIMON_OK
             : pm_manifest_load(&w->manifests[index], w->store, w->kind, w->names[index], err);
}

/* Takes what the cache has, where asking costs no request. Returns how many are left. */
static size_t take_cached(const wave *w, size_t count) {
  size_t left = 0;
  for (size_t i = 0; i < count; i++) {
    pm_file *file;
    paimon_error ignored;
    if (w->store->branch.fs->open_known != NULL && w->names[i].name != NULL &&
        w->names[i].size > 0 &&
        open_manifest(&file, w->store, w->names[i], &ignored) == PAIMON_OK) {
      w->manifests[i] = pm_cache_get(w->store->context->cache, key_of(file, w->kind));
      pm_release(file);
    }
    left += w->manifests[i] == NULL;
  }
  return left;
}

paimon_status pm_manifests_load(pm_manifest **out, const pm_store *store, pm_manifest_kind kind,
                                const pm_manifest_name *names, size_t count, paimon_error *err) {
  wave w = {out, store, kind, names};
  if (store->branch.fs->remote && take_cached(&w, count) > 1) {
    return pm_fetch_each(count, pm_context_requests(store->context), load_one, &w, err);
  }
  for (size_t i = 0; i < count; i++) {
    PM_TRY(load_one(i, &w, err));
  }
  return PAIMON_OK;
}
