/* Assigns the keys of a partition to dynamic buckets. router.h declares its functions.
 *
 * A key must go to the bucket whose index file has its hash. A large write loads all the hashes of
 * the partition. A small one only searches the files for its own, which is much quicker. */
#include "engine/base/unique.h"
#include "engine/write/commit/latest.h"
#include "engine/write/route/key_hashes.h"
#include "engine/write/route/router.h"
#include "paimonlite/paimon_write.h"

enum {
  SMALL_INDEX_BYTES = 32 << 10, /* Indexes up to this total size are loaded at the start. */
  MOST_SEARCHES = 4,            /* The indexes are loaded after this many searches. */
  MOST_SEARCHED = 256,          /* They are also loaded for a batch of more hashes than this. */
};

struct pm_assigner {
  pm_hash_map *buckets; /* Maps a key hash to its bucket plus 1. */
  pm_buffer counts;     /* Of int64_t: the number of keys in each bucket. */
  pm_assignment assignment;
  const pm_router *router;
  int32_t first_writer;
  int32_t *filling; /* For each hash range, the first bucket that may have room. */

  pm_slice partition;
  /* The snapshot whose indexes have yet to be loaded, or NULL once `buckets` has every hash. */
  pm_snapshot *unloaded;
  size_t searches;
  pm_hash_table searched; /* While `unloaded` is set, `buckets` is right for these only. */
};

void pm_router_release_assigners(pm_router *router) {
  for (size_t i = 0; i < PM_ITEM_COUNT(router->assigners, void *); i++) {
    pm_assigner *a = PM_ITEMS(router->assigners, pm_assigner *)[i];
    pm_buffer_release(&a->counts);
    pm_release(a->unloaded);
    pm_hash_table_release(&a->searched);
  }
  pm_buffer_release(&router->assigners);
  pm_map_release(&router->assigner_numbers);
}

static bool is_ours(const pm_assigner *a, uint32_t hash) {
  const pm_router *r = a->router;
  return r->writer == PM_ALL_WRITERS ||
         r->writer == pm_router_writer(r, a->first_writer, pm_router_hash_range(r, hash));
}

static paimon_status count_of(int64_t **out, pm_assigner *a, int32_t bucket, paimon_error *err) {
  const size_t size = ((size_t)bucket + 1) * sizeof(int64_t);
  if (size > a->counts.size) {
    pm_buffer_zeros(&a->counts, size - a->counts.size);
    PM_TRY(pm_buffer_check(&a->counts, err));
  }
  *out = PM_ITEMS(a->counts, int64_t) + bucket;
  return PAIMON_OK;
}

static bool was_searched(const pm_assigner *a, uint32_t hash) {
  return a->searched.count > 0 && pm_hash_table_slot(&a->searched, hash)->number != 0;
}

/* One pass over a partition's index files, which loads all hashes or looks for a few. */
typedef struct index_pass {
  pm_assigner *assigner;
  const pm_store *store;
  pm_buffer wanted; /* Of uint32_t, as a set (key_hashes.h). Empty to load all. */
  int32_t bucket;   /* That of the current file. */
} index_pass;

static paimon_status load_piece(pm_buffer *hashes, void *context, paimon_error *err) {
  enum { PREFETCH_BYTES = 16 * sizeof(uint32_t) };
  const index_pass *pass = context;
  pm_assigner *a = pass->assigner;
  for (size_t at = 0; at < hashes->size; at += sizeof(uint32_t)) {
    const uint32_t hash = pm_load_be32(hashes->data + at);
    if (at + PREFETCH_BYTES < hashes->size) {
      pm_hash_map_prefetch(a->buckets, pm_load_be32(hashes->data + at + PREFETCH_BYTES));
    }
    uint32_t known = 0;
    if (was_searched(a, hash)) {
      PM_TRY(pm_hash_map_get(&known, a->buckets, hash, err));
    }
    if (known == 0 && is_ours(a, hash)) {
      PM_TRY(pm_hash_map_add(a->buckets, hash, (uint32_t)pass->bucket + 1, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status search_file(const index_pass *pass, const pm_index_entry *entry,
                                 paimon_error *err) {
  const uint32_t *wanted = PM_ITEMS(pass->wanted, uint32_t);
  const size_t count = PM_ITEM_COUNT(pass->wanted, uint32_t);
  bool found[MOST_SEARCHED] = {0};
  PM_TRY(pm_hash_index_search(found, pass->store, entry, wanted, count, err));
  for (size_t i = 0; i < count; i++) {
    if (found[i]) {
      PM_TRY(pm_hash_map_add(pass->assigner->buckets, wanted[i], (uint32_t)entry->bucket + 1, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status check_bucket(const pm_index_entry *entry, paimon_error *err) {
  return entry->bucket >= 0 && entry->bucket <= PM_MOST_DYNAMIC_BUCKETS
             ? PAIMON_OK
             : pm_corrupt(err, "the hash index '%s' has the impossible bucket number %d",
                          entry->name, entry->bucket);
}

static paimon_status read_indexes(index_pass *pass, paimon_error *err) {
  const pm_assigner *a = pass->assigner;
  pm_manifest *index;
  PM_TRY(pm_manifest_load(&index, pass->store, PM_MANIFEST_INDEX, a->unloaded->index, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < index->count; i++) {
    const pm_index_entry *entry = PM_ITEMS(index->lines, pm_index_entry) + i;
    if (pm_is_hash_index_of(entry, a->partition)) {
      PM_STEP(check_bucket(entry, err));
      pass->bucket = entry->bucket;
      PM_STEP(pass->wanted.size > 0
                  ? search_file(pass, entry, err)
                  : pm_hash_index_visit(pass->store, entry, load_piece, pass, err));
    }
  }

done:
  pm_release(index);
  return status;
}

/* If the index files have expired meanwhile, those of a later snapshot will do, since a key never
 * moves to another bucket. The commit must then check our assignments. */
static paimon_status read_current_indexes(index_pass *pass, paimon_error *err) {
  pm_assigner *a = pass->assigner;
  for (;;) {
    const paimon_status status = read_indexes(pass, err);
    pm_snapshot *newer = pm_snapshot_to_retry_with(status, &pass->store->branch, a->unloaded);
    if (newer == NULL) {
      return status;
    }
    pm_release(a->unloaded);
    a->unloaded = newer;
    a->assignment.assigner = 0;
  }
}

static paimon_status load_all(pm_assigner *a, const pm_store *store, paimon_error *err) {
  PM_TRY(read_current_indexes(&(index_pass){.assigner = a, .store = store}, err));
  pm_release(a->unloaded);
  a->unloaded = NULL;
  pm_hash_table_release(&a->searched);
  return PAIMON_OK;
}

static paimon_status search_for(pm_assigner *a, const pm_store *store, const int64_t *hashes,
                                size_t count, paimon_error *err) {
  index_pass pass = {.assigner = a, .store = store};
  for (size_t i = 0; i < count; i++) {
    const uint32_t hash = (uint32_t)hashes[i];
    if (!was_searched(a, hash)) {
      pm_buffer_append(&pass.wanted, &hash, sizeof hash);
    }
  }
  paimon_status status;
  PM_STEP(pm_buffer_check(&pass.wanted, err));
  pm_hashes_sort(&pass.wanted);
  PM_STEP(pm_hash_table_reserve(&a->searched, count, err));
  PM_STEP(read_current_indexes(&pass, err));
  for (size_t i = 0; i < count; i++) {
    pm_hash_table_put(&a->searched, (uint32_t)hashes[i], 1);
  }
  a->searches++;

done:
  pm_buffer_release(&pass.wanted);
  return status;
}

paimon_status pm_assigner_prepare(pm_assigner *assigner, const pm_store *store,
                                  const int64_t *hashes, size_t count, paimon_error *err) {
  if (assigner->unloaded == NULL || was_searched(assigner, (uint32_t)hashes[0])) {
    return PAIMON_OK;
  }
  /* Each search of remote files downloads them. */
  const size_t most_searches = store->branch.fs->remote ? 1 : MOST_SEARCHES;
  return count <= MOST_SEARCHED && assigner->searches < most_searches
             ? search_for(assigner, store, hashes, count, err)
             : load_all(assigner, store, err);
}

/* Counts each bucket's keys from the size of its index. */
static paimon_status count_keys(uint64_t *bytes, pm_assigner *a, const pm_manifest *index,
                                paimon_error *err) {
  const pm_index_entry *entries = PM_ITEMS(index->lines, pm_index_entry);
  for (size_t i = 0; i < index->count; i++) {
    if (pm_is_hash_index_of(&entries[i], a->partition)) {
      /* A size that is wrong is reported when the file is read. */
      const int64_t size = PM_MIN(PM_MAX(entries[i].size, (int64_t)0), (int64_t)1 << 34);
      int64_t *count;
      PM_TRY(check_bucket(&entries[i], err));
      PM_TRY(count_of(&count, a, entries[i].bucket, err));
      *count += size / (int64_t)sizeof(uint32_t);
      *bytes += (uint64_t)size;
    }
  }
  a->assignment.index_digest = pm_hash_index_digest(entries, index->count, a->partition);
  return PAIMON_OK;
}

static paimon_status start_from(pm_assigner *a, const pm_store *store, const pm_snapshot *snapshot,
                                paimon_error *err) {
  a->assignment.assigner = pm_random() | 1;
  if (snapshot == NULL) {
    return PAIMON_OK;
  }
  pm_manifest *index;
  uint64_t bytes = 0;
  PM_TRY(pm_manifest_load(&index, store, PM_MANIFEST_INDEX, snapshot->index, err));
  const paimon_status status = count_keys(&bytes, a, index, err);
  pm_release(index);
  PM_TRY(status);
  a->unloaded = pm_retain(snapshot);
  return bytes <= SMALL_INDEX_BYTES ? load_all(a, store, err) : PAIMON_OK;
}

static paimon_status add_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                  const pm_snapshot *snapshot, pm_slice partition,
                                  paimon_error *err) {
  pm_assigner *a = PM_NEW(&router->arena, pm_assigner, 1);
  PM_ALLOCATED(a);
  PM_ALLOCATED(a->filling = PM_NEW(&router->arena, int32_t, (size_t)router->hash_ranges));
  /* From here on, the router frees the assigner, even if it fails to load. */
  const size_t number = PM_ITEM_COUNT(router->assigners, void *);
  pm_assigner **entry = pm_buffer_extend(&router->assigners, sizeof(void *));
  PM_ALLOCATED(entry);
  *entry = a;
  a->router = router;
  a->first_writer = pm_router_first_writer(router, partition);
  for (int32_t range = 0; range < router->hash_ranges; range++) {
    a->filling[range] = range;
  }
  PM_TRY(pm_hash_map_new(&a->buckets, &router->hashes, err));
  a->partition =
      (pm_slice){pm_arena_copy(&router->arena, partition.data, partition.size), partition.size};
  PM_ALLOCATED(a->partition.data);
  PM_TRY(start_from(a, store, snapshot, err));
  *out = a;
  return pm_map_put(&router->assigner_numbers, partition, number, err);
}

paimon_status pm_router_assigner(pm_assigner **out, pm_router *router, const pm_store *store,
                                 pm_slice partition, paimon_error *err) {
  const size_t number = pm_map_get(&router->assigner_numbers, partition);
  if (number != PM_ABSENT) {
    *out = PM_ITEMS(router->assigners, pm_assigner *)[number];
    return PAIMON_OK;
  }
  /* If the store's snapshot has expired, a later one will do: see read_current_indexes. */
  pm_snapshot *snapshot = pm_retain(store->snapshot);
  paimon_status status;
  do {
    status = add_assigner(out, router, store, snapshot, partition, err);
    pm_snapshot *newer = pm_snapshot_to_retry_with(status, &store->branch, snapshot);
    pm_release(snapshot);
    snapshot = newer;
  } while (snapshot != NULL);
  return status;
}

pm_assignment pm_assigner_assignment(const pm_assigner *assigner) {
  return assigner != NULL ? assigner->assignment : (pm_assignment){0};
}

void pm_assigner_prefetch(const pm_assigner *assigner, uint32_t hash) {
  pm_hash_map_prefetch(assigner->buckets, hash);
}

paimon_status pm_assigner_find(int32_t *out, const pm_assigner *assigner, uint32_t hash,
                               paimon_error *err) {
  uint32_t number;
  PM_TRY(pm_hash_map_get(&number, assigner->buckets, hash, err));
  *out = (int32_t)number - 1;
  return PAIMON_OK;
}

/* Chooses a new key's bucket: the first of its hash range (see `hash_ranges`) that has room. Once
 * all of those are full, the hash picks one of them. */
static int32_t choose_bucket(pm_assigner *a, uint32_t hash) {
  const pm_router *r = a->router;
  const int32_t range = pm_router_hash_range(r, hash);
  int32_t *bucket = &a->filling[range];
  while ((size_t)*bucket < PM_ITEM_COUNT(a->counts, int64_t) &&
         PM_ITEMS(a->counts, int64_t)[*bucket] >= r->target_rows) {
    *bucket += r->hash_ranges;
  }
  if (*bucket < r->most_buckets) {
    return *bucket;
  }
  const int32_t in_range = (r->most_buckets - range + r->hash_ranges - 1) / r->hash_ranges;
  return range + r->hash_ranges * (int32_t)(hash % (uint32_t)in_range);
}

paimon_status pm_assigner_assign(int32_t *out, pm_assigner *assigner, uint32_t hash, int32_t wanted,
                                 paimon_error *err) {
  PM_TRY(pm_assigner_find(out, assigner, hash, err));
  if (*out >= 0) {
    return PAIMON_OK;
  }
  int64_t *count;
  *out = wanted != PAIMON_ANY_BUCKET ? wanted : choose_bucket(assigner, hash);
  PM_TRY(count_of(&count, assigner, *out, err));
  PM_TRY(pm_hash_map_add(assigner->buckets, hash, (uint32_t)*out + 1, err));
  ++*count;
  return PAIMON_OK;
}
