/* Writes a commit's hash indexes (which keys each dynamic bucket has), its deletion vectors, and
 * the index manifest that lists both. An index file holds a bucket's whole state, not a difference.
 * So each attempt builds them from the latest ones, and loses nothing that another commit has
 * added. */
#include "engine/base/unique.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/paths.h"
#include "engine/write/commit/attempt.h"
#include "engine/write/commit/manifest_writer.h"
#include "engine/write/route/hash_index.h"
#include "engine/write/route/key_hashes.h"

typedef struct indexer {
  pm_attempt *attempt;
  pm_buffer entries; /* Of pm_index_entry. Those to remove are marked as `deletes`. */
  size_t old_count;  /* How many of them come from the latest snapshot. */
  bool changed;
  pm_hash_table unchecked;   /* From each hash awaiting check_unique to its bucket plus 1. */
  paimon_reservation memory; /* For `unchecked`. */
  /* The rest is for one bucket at a time. */
  pm_buffer content; /* The bytes of an index file. */
  pm_buffer new_hashes;
  pm_buffer ranges; /* Of pm_deletion_range: where each vector lies in `content`. */
  pm_map dropped;   /* From a data file's name to whether its old vector is dropped. */
} indexer;

/* Names a new index file, and gives its path, which lasts until the attempt's `scratch` is used. */
static paimon_status name_file(const char **path, pm_index_entry *entry, pm_attempt *a,
                               paimon_error *err) {
  PM_ALLOCATED(entry->name = pm_arena_format(&a->made.arena, "index-%s-0", pm_uuid_new().text));
  a->scratch.size = 0;
  PM_TRY(pm_path_of_index(&a->scratch, a->store, entry, err));
  PM_ALLOCATED(*path = pm_buffer_string(&a->scratch));
  PM_TRY(pm_allowed_check(&a->store->branch, a->store->branch.fs, *path, err));
  return pm_changes_track(&a->made, *path, err);
}

static paimon_status add_entry(indexer *x, const pm_index_entry *entry, paimon_error *err) {
  x->changed = true;
  return pm_buffer_push(&x->entries, entry, sizeof *entry, err);
}

/* Writes `x->content` as a new index file, and adds its entry. */
static paimon_status add_file(indexer *x, pm_index_entry entry, paimon_error *err) {
  const char *path;
  PM_TRY(pm_buffer_check(&x->content, err));
  entry.size = (int64_t)x->content.size;
  PM_TRY(name_file(&path, &entry, x->attempt, err));
  PM_TRY(pm_fs_write_all(x->attempt->store->branch.fs, path, pm_buffer_slice(&x->content), err));
  return add_entry(x, &entry, err);
}

/* ---- Hashes ---- */

typedef struct uniqueness_check {
  const pm_hash_table *unchecked;
  int32_t bucket; /* That of the index being read. */
} uniqueness_check;

static paimon_status check_piece(pm_buffer *hashes, void *context, paimon_error *err) {
  const uniqueness_check *check = context;
  for (size_t at = 0; at < hashes->size; at += sizeof(uint32_t)) {
    const uint32_t hash = pm_load_be32(hashes->data + at);
    const int32_t bucket = (int32_t)pm_hash_table_slot(check->unchecked, hash)->number - 1;
    if (bucket >= 0 && bucket != check->bucket) {
      return pm_conflict(err, "a key for bucket %d has been assigned to bucket %d", bucket,
                         check->bucket);
    }
  }
  return PAIMON_OK;
}

/* Fails if one of the unchecked hashes is also in the index of another bucket of the partition.
 * That happens if two writers have assigned the same new key to different buckets. */
static paimon_status check_unique(indexer *x, pm_slice partition, paimon_error *err) {
  for (size_t i = 0; x->unchecked.count > 0 && i < PM_ITEM_COUNT(x->entries, pm_index_entry); i++) {
    const pm_index_entry *index = PM_ITEMS(x->entries, pm_index_entry) + i;
    if (pm_is_hash_index_of(index, partition)) {
      uniqueness_check check = {&x->unchecked, index->bucket};
      PM_TRY(pm_hash_index_visit(x->attempt->store, index, check_piece, &check, err));
    }
  }
  pm_hash_table_release(&x->unchecked);
  return PAIMON_OK;
}

/* Adds a bucket's new hashes to `unchecked`. If they do not fit, check_unique first empties it.
 * That reads all the partition's indexes, so to keep it rare we insist on 1/8 of the budget. */
static paimon_status queue_check(indexer *x, const pm_changed_bucket *b, paimon_error *err) {
  enum { MOST_BYTES_EACH = 32 };
  const size_t count = PM_ITEM_COUNT(x->new_hashes, uint32_t);
  const size_t wanted = (x->unchecked.count + count) * MOST_BYTES_EACH;
  const size_t least = paimon_budget_limit(x->memory.budget) / 8;
  if (paimon_reservation_resize(&x->memory, least, wanted) < wanted) {
    PM_TRY(check_unique(x, b->partition, err));
  }
  PM_TRY(pm_hash_table_reserve(&x->unchecked, count, err));
  for (size_t i = 0; i < count; i++) {
    pm_hash_table_put(&x->unchecked, PM_ITEMS(x->new_hashes, uint32_t)[i], (uint32_t)b->bucket + 1);
  }
  return PAIMON_OK;
}

/* Does the work of update_hashes for a few hashes, without holding the old index in memory. */
static paimon_status add_few_hashes(indexer *x, pm_index_entry *old, paimon_error *err) {
  const pm_store *store = x->attempt->store;
  PM_TRY(pm_hashes_drop_indexed(&x->new_hashes, store, old, err));
  if (x->new_hashes.size == 0) {
    return PAIMON_OK;
  }
  const int64_t size = old->size + (int64_t)x->new_hashes.size;
  pm_index_entry entry = {.partition = old->partition,
                          .bucket = old->bucket,
                          .type = "HASH",
                          .size = size,
                          .rows = size / (int64_t)sizeof(uint32_t)};
  const char *path;
  PM_TRY(name_file(&path, &entry, x->attempt, err));
  PM_TRY(pm_hashes_extend_index(store, old, path, &x->new_hashes, err));
  old->deletes = true;
  return add_entry(x, &entry, err);
}

/* Rewrites the bucket's hash index if it gains hashes. `x->new_hashes` then has only those. */
static paimon_status update_hashes(indexer *x, const pm_changed_bucket *b, paimon_error *err) {
  const pm_store *store = x->attempt->store;
  bool has_read_files = false;
  x->new_hashes.size = x->content.size = 0;
  for (size_t i = 0; !has_read_files && i < PM_ITEM_COUNT(b->hashes, void *); i++) {
    const pm_key_hashes *written = PM_ITEMS(b->hashes, const pm_key_hashes *)[i];
    PM_TRY(pm_key_hashes_append(&x->new_hashes, written, store, &b->added, err));
    has_read_files = written->count == 0;
  }
  pm_index_entry *old = NULL;
  for (size_t i = 0; i < x->old_count; i++) {
    pm_index_entry *index = PM_ITEMS(x->entries, pm_index_entry) + i;
    old = index->bucket == b->bucket && pm_is_hash_index_of(index, b->partition) ? index : old;
  }
  pm_hashes_sort(&x->new_hashes);
  /* The two passes over a remote index would download it twice. */
  if (old != NULL && PM_ITEM_COUNT(x->new_hashes, uint32_t) <= PM_FEW_HASHES &&
      !store->branch.fs->remote) {
    return add_few_hashes(x, old, err);
  }
  if (old != NULL) {
    PM_TRY(pm_hash_index_read(&x->content, store, old, err));
  }
  pm_hashes_swap_bytes(&x->content);
  pm_hashes_sort(&x->content);
  PM_TRY(pm_hashes_absorb(&x->content, &x->new_hashes, err));
  if (x->new_hashes.size == 0) {
    return PAIMON_OK;
  }
  if (old != NULL) {
    old->deletes = true;
  }
  pm_hashes_swap_bytes(&x->content);
  return add_file(x,
                  (pm_index_entry){.partition = b->partition,
                                   .bucket = b->bucket,
                                   .type = "HASH",
                                   .rows = (int64_t)PM_ITEM_COUNT(x->content, uint32_t)},
                  err);
}

/* Whether check_unique is needed. It is not if one assigner chose all the buckets, and the hash
 * indexes have not changed since it read them: it cannot have put a hash in two buckets. */
static bool needs_check(const indexer *x, const pm_changed_bucket *const *buckets, size_t count) {
  const pm_slice partition = buckets[0]->partition;
  const pm_assignment first = PM_ITEMS(buckets[0]->hashes, const pm_key_hashes *)[0]->assignment;
  bool safe = first.assigner != 0 &&
              (pm_attempt_overwrites(x->attempt, partition) ||
               first.index_digest == pm_hash_index_digest(PM_ITEMS(x->entries, pm_index_entry),
                                                          x->old_count, partition));
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < PM_ITEM_COUNT(buckets[i]->hashes, void *); j++) {
      safe &= PM_ITEMS(buckets[i]->hashes, const pm_key_hashes *)[j]->assignment.assigner ==
              first.assigner;
    }
  }
  return !safe;
}

static paimon_status update_partition(indexer *x, const pm_changed_bucket *const *buckets,
                                      size_t count, paimon_error *err) {
  const bool checks = needs_check(x, buckets, count);
  for (size_t i = 0; i < count; i++) {
    PM_TRY(update_hashes(x, buckets[i], err));
    if (checks) {
      PM_TRY(queue_check(x, buckets[i], err));
    }
  }
  return check_unique(x, buckets[0]->partition, err);
}

static int by_partition(const void *left, const void *right) {
  const pm_changed_bucket *a = *(const pm_changed_bucket *const *)left;
  const pm_changed_bucket *b = *(const pm_changed_bucket *const *)right;
  const int order = pm_slice_compare(a->partition, b->partition);
  return order != 0 ? order : PM_ORDER(a->bucket, b->bucket);
}

static paimon_status update_all_hashes(indexer *x, paimon_error *err) {
  pm_attempt *a = x->attempt;
  const pm_changed_bucket **buckets =
      PM_NEW(&a->made.arena, const pm_changed_bucket *, pm_attempt_bucket_count(a));
  size_t count = 0;
  PM_ALLOCATED(buckets);
  for (size_t i = 0; i < pm_attempt_bucket_count(a); i++) {
    buckets[count] = PM_ITEMS(a->buckets, pm_changed_bucket) + i;
    count += buckets[count]->hashes.size > 0;
  }
  qsort(buckets, count, sizeof(void *), by_partition);
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && pm_slice_equal(buckets[end]->partition, buckets[start]->partition)) {
      end++;
    }
    PM_TRY(update_partition(x, buckets + start, end - start, err));
  }
  return PAIMON_OK;
}

/* ---- Deletion vectors ---- */

static paimon_status add_vector(indexer *x, const char *data_file, const pm_deletions *deletions,
                                paimon_error *err) {
  bool wide;
  PM_TRY(pm_opt_flag(&wide, &x->attempt->store->options, PM_OPT_DELETION_VECTORS_BITMAP64, err));
  pm_deletion_range range = {data_file, (int64_t)x->content.size, 0, pm_deletions_count(deletions)};
  PM_TRY(pm_deletions_serialize(&x->content, &range.length, deletions, wide, err));
  if (x->content.size > INT32_MAX) {
    return pm_unsupported(err, "the deletion vectors of one bucket exceed 2 GiB");
  }
  return pm_buffer_push(&x->ranges, &range, sizeof range, err);
}

static bool is_dropped(const indexer *x, const pm_deletion_range *range) {
  return pm_map_get(&x->dropped, pm_slice_of(range->data_file)) == true;
}

/* Copies the vectors that are not dropped from an old index file to the new one, which replaces
 * it. */
static paimon_status copy_kept_vectors(indexer *x, pm_index_entry *index, paimon_error *err) {
  const pm_store *store = x->attempt->store;
  pm_file *file;
  PM_TRY(pm_open_index(&file, store, index, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < index->range_count; i++) {
    const pm_deletion_range *range = &index->ranges[i];
    pm_deletions *deletions = NULL;
    if (!is_dropped(x, range)) {
      status = pm_deletions_load(&deletions, file, range->offset, range->length,
                                 store->context->cache, err);
    }
    if (deletions != NULL) {
      status = add_vector(x, range->data_file, deletions, err);
    }
    pm_release(deletions);
  }
  pm_release(file);
  index->deletes = x->changed = true;
  return status;
}

/* Finds the files whose old vector is dropped: those that get a new one or are removed. A file that
 * is removed and added again only changes its level, and keeps its vector. */
static paimon_status list_dropped(indexer *x, const pm_changed_bucket *b, paimon_error *err) {
  const pm_touched *const *touched = PM_ITEMS(b->touched, const pm_touched *);
  const size_t count = PM_ITEM_COUNT(b->touched, void *);
  pm_map_release(&x->dropped);
  for (size_t i = 0; i < PM_ITEM_COUNT(b->added, pm_entry); i++) {
    PM_TRY(pm_map_put(&x->dropped, pm_slice_of(PM_ITEMS(b->added, pm_entry)[i].file.name), false,
                      err));
  }
  for (size_t i = 0; i < count; i++) {
    const pm_slice name = pm_slice_of(touched[i]->entry.file.name);
    if (touched[i]->deletions != NULL || pm_map_get(&x->dropped, name) == PM_ABSENT) {
      PM_TRY(pm_map_put(&x->dropped, name, true, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status update_vectors(indexer *x, const pm_changed_bucket *b, paimon_error *err) {
  const pm_store *store = x->attempt->store;
  PM_TRY(list_dropped(x, b, err));
  x->ranges.size = x->content.size = 0;
  pm_buffer_byte(&x->content, PM_DELETIONS_FILE_VERSION);
  for (size_t i = 0; i < PM_ITEM_COUNT(b->touched, void *); i++) {
    const pm_touched *touched = PM_ITEMS(b->touched, const pm_touched *)[i];
    if (touched->deletions != NULL && pm_deletions_count(touched->deletions) > 0) {
      PM_TRY(add_vector(x, touched->entry.file.name, touched->deletions, err));
    }
  }
  /* Like Java, keep all of a bucket's vectors in one index file, so a new file takes over the old
   * ones' vectors. An append table without buckets may have several files. */
  const bool merges_all =
      x->ranges.size > 0 && (pm_store_has_key(store) || store->settings.buckets > 0);
  for (size_t i = 0; i < x->old_count; i++) {
    pm_index_entry *index = PM_ITEMS(x->entries, pm_index_entry) + i;
    if (index->deletes || index->bucket != b->bucket ||
        strcmp(index->type, "DELETION_VECTORS") != 0 ||
        !pm_slice_equal(index->partition, b->partition)) {
      continue;
    }
    bool affected = merges_all;
    for (size_t r = 0; r < index->range_count; r++) {
      affected = affected || is_dropped(x, &index->ranges[r]);
    }
    if (affected) {
      PM_TRY(copy_kept_vectors(x, index, err));
    }
  }
  pm_index_entry entry = {.partition = b->partition,
                          .bucket = b->bucket,
                          .type = "DELETION_VECTORS",
                          .rows = (int64_t)PM_ITEM_COUNT(x->ranges, pm_deletion_range),
                          .range_count = PM_ITEM_COUNT(x->ranges, pm_deletion_range)};
  PM_ALLOCATED(entry.ranges =
                   pm_arena_copy(&x->attempt->made.arena, x->ranges.data, x->ranges.size));
  return entry.range_count == 0 ? PAIMON_OK : add_file(x, entry, err);
}

/* ---- The manifest ---- */

static paimon_status write_manifest(pm_manifest_name *name, indexer *x, paimon_error *err) {
  pm_attempt *a = x->attempt;
  bool unknown = false;
  if (name->name != NULL) {
    PM_TRY(pm_manifest_has_unknown_fields(&unknown, a->store, PM_MANIFEST_INDEX, *name, err));
  }
  if (unknown) {
    return pm_unsupported(err, "the index manifest '%s' has fields that a commit would drop",
                          name->name);
  }
  pm_index_entry *entries = PM_ITEMS(x->entries, pm_index_entry);
  size_t count = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(x->entries, pm_index_entry); i++) {
    if (!entries[i].deletes) {
      entries[count++] = entries[i];
    }
  }
  *name = (pm_manifest_name){NULL, -1};
  if (count == 0) {
    return PAIMON_OK;
  }
  return pm_manifest_write(name, &a->made, a->store, PM_MANIFEST_INDEX, entries, count, err);
}

static paimon_status update(pm_manifest_name *name, indexer *x, paimon_error *err) {
  pm_attempt *a = x->attempt;
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, a->store, PM_MANIFEST_INDEX, *name, err));
  PM_TRY(pm_hold(&a->made.held, manifest, err));
  PM_TRY(pm_buffer_push(&x->entries, manifest->lines.data, manifest->lines.size, err));
  x->old_count = manifest->count;
  for (size_t i = 0; i < x->old_count; i++) {
    pm_index_entry *index = PM_ITEMS(x->entries, pm_index_entry) + i;
    if (pm_attempt_overwrites(a, index->partition)) {
      index->deletes = x->changed = true;
    }
  }
  PM_TRY(update_all_hashes(x, err));
  for (size_t i = 0; i < pm_attempt_bucket_count(a); i++) {
    const pm_changed_bucket *b = PM_ITEMS(a->buckets, pm_changed_bucket) + i;
    if (b->touched.size > 0) {
      PM_TRY(update_vectors(x, b, err));
    }
  }
  return x->changed ? write_manifest(name, x, err) : PAIMON_OK;
}

paimon_status pm_attempt_write_indexes(pm_manifest_name *out, pm_attempt *attempt,
                                       paimon_error *err) {
  indexer x = {.attempt = attempt};
  *out = attempt->latest != NULL ? attempt->latest->index : (pm_manifest_name){NULL, -1};
  x.memory = paimon_reservation_of(attempt->store->context->budget);
  const paimon_status status = update(out, &x, err);
  paimon_reservation_release(&x.memory);
  pm_buffer_release(&x.entries);
  pm_buffer_release(&x.content);
  pm_buffer_release(&x.new_hashes);
  pm_buffer_release(&x.ranges);
  pm_hash_table_release(&x.unchecked);
  pm_map_release(&x.dropped);
  return status;
}
