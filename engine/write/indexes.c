/* Index files are whole states, not differences. So they are written only at the commit, from the
 * latest ones, and nothing that another commit has put in them is lost. */
#include "engine/base/unique.h"
#include "engine/meta/paths.h"
#include "engine/write/attempt.h"
#include "engine/write/hash_index.h"
#include "engine/write/manifest_writer.h"

typedef struct indexer {
  pm_attempt *attempt;
  pm_buffer lines; /* Of pm_index_entry. Those that go are marked as `deletes`. */
  size_t old_count;
  bool changed;
  /* For one bucket at a time. */
  pm_buffer content;
  pm_buffer other;
  pm_buffer ranges;
  pm_hash_table hashes;
  pm_map dropped; /* The names of data files whose vectors go. */
} indexer;

static paimon_status add_file(indexer *x, pm_index_entry entry, paimon_error *err) {
  pm_attempt *a = x->attempt;
  PM_TRY(pm_buffer_check(&x->content, err));
  PM_ALLOCATED(entry.name = pm_arena_format(&a->made.arena, "index-%s-0", pm_uuid_new().text));
  entry.size = (int64_t)x->content.size;
  a->scratch.size = 0;
  PM_TRY(pm_path_of_index(&a->scratch, a->store, &entry, err));
  const char *path = pm_buffer_string(&a->scratch);
  PM_ALLOCATED(path);
  PM_TRY(pm_changes_own(&a->made, path, err));
  PM_TRY(pm_fs_write_all(a->store->branch.fs, path, pm_buffer_slice(&x->content), err));
  pm_buffer_append(&x->lines, &entry, sizeof entry);
  x->changed = true;
  return pm_buffer_check(&x->lines, err);
}

/* ---- Hashes ---- */

enum { HASH_NEW = 1, HASH_KNOWN = 2 };

/* Marks those of our hashes that `content` has as known, and returns how many were new. */
static size_t mark_known(pm_hash_table *hashes, const pm_buffer *content) {
  size_t found = 0;
  for (size_t at = 0; at < content->size; at += sizeof(uint32_t)) {
    struct pm_hash_slot *slot = pm_hash_table_slot(hashes, pm_load_be32(content->data + at));
    if (slot->number == HASH_NEW) {
      slot->number = HASH_KNOWN;
      found++;
    }
  }
  return found;
}

static paimon_status check_other_buckets(indexer *x, const pm_changed_bucket *b,
                                         paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(x->lines, pm_index_entry); i++) {
    const pm_index_entry *line = PM_ITEMS(x->lines, pm_index_entry) + i;
    if (line->bucket != b->bucket && pm_is_hash_index_of(line, b->partition)) {
      PM_TRY(pm_hash_index_read(&x->other, x->attempt->store, line, err));
      if (mark_known(&x->hashes, &x->other) > 0) {
        return pm_conflict(err, "a key for bucket %d has been assigned to bucket %d", b->bucket,
                           line->bucket);
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status update_hashes(indexer *x, const pm_changed_bucket *b, paimon_error *err) {
  pm_hash_table_release(&x->hashes);
  for (size_t i = 0; i < PM_ITEM_COUNT(b->hashes, void *); i++) {
    const pm_key_hashes *written = PM_ITEMS(b->hashes, const pm_key_hashes *)[i];
    PM_TRY(pm_hash_table_reserve(&x->hashes, written->count, err));
    for (size_t j = 0; j < written->count; j++) {
      pm_hash_table_put(&x->hashes, written->items[j], HASH_NEW);
    }
  }
  pm_index_entry *old = NULL;
  for (size_t i = 0; i < x->old_count; i++) {
    pm_index_entry *line = PM_ITEMS(x->lines, pm_index_entry) + i;
    old = line->bucket == b->bucket && pm_is_hash_index_of(line, b->partition) ? line : old;
  }
  x->content.size = 0;
  if (old != NULL) {
    PM_TRY(pm_hash_index_read(&x->content, x->attempt->store, old, err));
  }
  if (mark_known(&x->hashes, &x->content) == x->hashes.count) {
    return PAIMON_OK;
  }
  PM_TRY(check_other_buckets(x, b, err));
  for (size_t i = 0; i < x->hashes.capacity; i++) {
    if (x->hashes.slots[i].number == HASH_NEW) {
      const uint32_t stored = __builtin_bswap32(x->hashes.slots[i].hash);
      pm_buffer_append(&x->content, &stored, sizeof stored);
    }
  }
  if (old != NULL) {
    old->deletes = true;
  }
  return add_file(x,
                  (pm_index_entry){.partition = b->partition,
                                   .bucket = b->bucket,
                                   .type = "HASH",
                                   .rows = (int64_t)(x->content.size / sizeof(uint32_t))},
                  err);
}

/* ---- Deletion vectors ---- */

static paimon_status add_vector(indexer *x, const char *data_file, const pm_deletions *deletions,
                                paimon_error *err) {
  bool wide = false;
  PM_TRY(pm_option_flag(&wide, &x->attempt->store->options, "deletion-vectors.bitmap64", err));
  pm_deletion_range range = {data_file, (int64_t)x->content.size, 0, pm_deletions_count(deletions)};
  PM_TRY(pm_deletions_serialize(&x->content, &range.length, deletions, wide, err));
  if (x->content.size > INT32_MAX) {
    return pm_unsupported(err, "the deletion vectors of one bucket exceed 2 GiB");
  }
  pm_buffer_append(&x->ranges, &range, sizeof range);
  return pm_buffer_check(&x->ranges, err);
}

static bool is_dropped(const indexer *x, const pm_deletion_range *range) {
  return pm_map_get(&x->dropped, pm_slice_of(range->data_file)) == true;
}

/* Moves the vectors that stay from an index file to the new one. */
static paimon_status carry_vectors(indexer *x, pm_index_entry *line, paimon_error *err) {
  const pm_store *store = x->attempt->store;
  pm_file *file;
  PM_TRY(pm_open_index(&file, store, line, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < line->range_count; i++) {
    const pm_deletion_range *range = &line->ranges[i];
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
  line->deletes = x->changed = true;
  return status;
}

/* A file that only changes its level keeps its vector. */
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
  /* Java keeps one index file for a bucket, except in unaware tables. */
  const bool joins = x->ranges.size > 0 && (pm_store_has_key(store) || store->settings.buckets > 0);
  for (size_t i = 0; i < x->old_count; i++) {
    pm_index_entry *line = PM_ITEMS(x->lines, pm_index_entry) + i;
    if (line->deletes || line->bucket != b->bucket || strcmp(line->type, "DELETION_VECTORS") != 0 ||
        !pm_slice_equal(line->partition, b->partition)) {
      continue;
    }
    bool affected = joins;
    for (size_t r = 0; r < line->range_count; r++) {
      affected = affected || is_dropped(x, &line->ranges[r]);
    }
    if (affected) {
      PM_TRY(carry_vectors(x, line, err));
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
  pm_index_entry *lines = PM_ITEMS(x->lines, pm_index_entry);
  size_t count = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(x->lines, pm_index_entry); i++) {
    lines[count] = lines[i];
    count += !lines[i].deletes;
  }
  *name = (pm_manifest_name){NULL, -1};
  return count == 0
             ? PAIMON_OK
             : pm_manifest_write(name, &a->made, a->store, PM_MANIFEST_INDEX, lines, count, err);
}

static paimon_status update(pm_manifest_name *name, indexer *x, paimon_error *err) {
  pm_attempt *a = x->attempt;
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, a->store, PM_MANIFEST_INDEX, *name, err));
  PM_TRY(pm_hold(&a->made.held, manifest, err));
  pm_buffer_append(&x->lines, manifest->lines.data, manifest->lines.size);
  PM_TRY(pm_buffer_check(&x->lines, err));
  x->old_count = manifest->count;
  for (size_t i = 0; i < x->old_count; i++) {
    pm_index_entry *line = PM_ITEMS(x->lines, pm_index_entry) + i;
    if (pm_attempt_replaces(a, line->partition)) {
      line->deletes = x->changed = true;
    }
  }
  for (size_t i = 0; i < pm_attempt_bucket_count(a); i++) {
    const pm_changed_bucket *b = PM_ITEMS(a->buckets, pm_changed_bucket) + i;
    if (b->hashes.size > 0) {
      PM_TRY(update_hashes(x, b, err));
    }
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
  const paimon_status status = update(out, &x, err);
  pm_buffer_release(&x.lines);
  pm_buffer_release(&x.content);
  pm_buffer_release(&x.other);
  pm_buffer_release(&x.ranges);
  pm_hash_table_release(&x.hashes);
  pm_map_release(&x.dropped);
  return status;
}
