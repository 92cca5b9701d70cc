#include "engine/scan/gather.h"

#include <xxhash.h>

#include "engine/meta/binary_row.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/manifest/entry_names.h"
#include "engine/scan/bucket_filter.h"
#include "engine/scan/chosen_partitions.h"
#include "engine/scan/incremental.h"
#include "engine/scan/overlay.h"
#include "engine/scan/placement.h"
#include "engine/scan/statistics.h"

enum { MOST_OTHERS_EXAMINED = 32 };

/* Decides which manifests and entries a request wants. */
typedef struct chooser {
  const pm_scan_request *request;
  pm_chosen_partitions chosen;
  pm_bucket_filter buckets;
  pm_placement placement;
  bool examines; /* Whether files are checked for being in the wrong bucket (placement.h). */
  bool misplaced;
  size_t others_examined; /* How many files of unwanted partitions have been checked for that. */
  int64_t only_bucket;    /* From the option scan.bucket; -1 for any. */
  bool hide_level_zero;
  pm_map partitions;      /* From each partition seen to 1 if it is wanted, and otherwise 0. */
  pm_map skipped_buckets; /* A set, so that each bucket is counted once. */
  pm_map bucket_numbers;  /* From pm_bucket_name to the bucket's index in the result. */
  pm_buffer named;        /* With an overlay: the partitions that pm_partition_hashes_of gives. */
  pm_buffer scratch;
} chooser;

static paimon_status choose_manifest(bool *wanted, const pm_manifest_meta *meta, void *context,
                                     paimon_error *err) {
  const pm_scan_request *request = ((chooser *)context)->request;
  *wanted = pm_manifest_may_match(request->store->schema, meta, request->filter);
  pm_count(request->counters, *wanted ? PAIMON_MANIFESTS_READ : PAIMON_MANIFESTS_SKIPPED, 1);
  return pm_interrupt_check(&request->interrupt, err);
}

static paimon_status choose_partition(bool *wanted, pm_slice partition, void *context,
                                      paimon_error *err) {
  chooser *c = context;
  const pm_scan_request *request = c->request;
  const size_t known = pm_map_get(&c->partitions, partition);
  if (known != PM_ABSENT) {
    *wanted = known != 0;
    return PAIMON_OK;
  }
  *wanted = pm_partition_may_match(request->store->schema, partition, request->filter) &&
            pm_chosen_partitions_have(&c->chosen, partition);
  pm_count(request->counters, *wanted ? PAIMON_PARTITIONS_READ : PAIMON_PARTITIONS_SKIPPED, 1);
  return pm_map_put(&c->partitions, partition, *wanted, err);
}

/* Whether the file is in the shard (the part of the table) that the request reads. Files that may
 * need merging share a shard. The filter plays no part, so that all readers divide files alike. */
static bool in_shard(const pm_scan_request *request, const pm_entry *entry) {
  if (request->shard_count == 0) {
    return true;
  }
  const bool whole_buckets =
      pm_store_has_key(request->store) || request->store->settings.data_evolution;
  const pm_slice name = whole_buckets ? entry->partition : pm_slice_of(entry->file.name);
  const uint64_t place = (uint64_t)XXH32(name.data, name.size, 0) + (uint32_t)entry->bucket;
  return place % (uint64_t)request->shard_count == (uint64_t)request->shard;
}

static bool in_buckets(const pm_scan_request *request, const pm_entry *entry) {
  bool found = request->bucket_count == 0;
  for (size_t i = 0; !found && i < request->bucket_count; i++) {
    found = request->buckets[i] == entry->bucket;
  }
  return found;
}

static bool is_visible(const chooser *c, const pm_entry *entry) {
  const pm_store *store = c->request->store;
  const pm_file_set *set = c->request->file_set;
  if (set != NULL
          ? !pm_file_set_admits(set, entry)
          : entry->bucket == PM_BUCKET_POSTPONE || (c->hide_level_zero && entry->file.level == 0)) {
    return false;
  }
  if (c->request->top_level_only && pm_store_has_key(store) &&
      entry->file.level != store->settings.levels - 1) {
    return false;
  }
  return (c->only_bucket < 0 || entry->bucket == c->only_bucket) && in_shard(c->request, entry);
}

/* Refuses a layout from before Paimon 0.6, where a table with no primary key stored each distinct
 * row as a key, with a count. Such a file has keys though its schema has none. We check the file's
 * own schema, since REPLACE TABLE can leave entries of an earlier primary-key table. */
static paimon_status refuse_counted_rows(const pm_store *store, const pm_entry *entry,
                                         paimon_error *err) {
  if (pm_store_has_key(store) || pm_row_field_count(entry->file.min_key) == 0) {
    return PAIMON_OK;
  }
  const pm_schema *written_with;
  PM_TRY(pm_store_schema(&written_with, store, entry->file.schema_id, err));
  return written_with->key.count > 0
             ? PAIMON_OK
             : pm_unsupported(
                   err,
                   "'%s' stores rows with counts, which is not supported (write-mode=change-log "
                   "with no primary key)",
                   store->path);
}

static paimon_status choose_entry(bool *wanted, const pm_entry *entry, void *context,
                                  paimon_error *err) {
  chooser *c = context;
  PM_TRY(refuse_counted_rows(c->request->store, entry, err));
  PM_TRY(choose_partition(wanted, entry->partition, c, err));
  /* A manifest gives only each file's first and last key. In a small partition these may all be in
   * the right buckets by chance, so some files of other partitions are checked too. */
  if (c->examines && !c->misplaced && (*wanted || c->others_examined++ < MOST_OTHERS_EXAMINED)) {
    PM_TRY(pm_is_misplaced(&c->misplaced, &c->placement, entry, err));
  }
  *wanted = *wanted && is_visible(c, entry);
  if (*wanted) {
    PM_TRY(pm_bucket_filter_test(wanted, &c->buckets, c->request->store, entry, err));
    *wanted = *wanted && in_buckets(c->request, entry);
    if (!*wanted) {
      PM_TRY(pm_bucket_name(&c->scratch, entry->partition, entry->bucket, err));
      PM_TRY(pm_map_put(&c->skipped_buckets, pm_buffer_slice(&c->scratch), 0, err));
    }
  }
  return PAIMON_OK;
}

/* Appends those of `files`, a buffer of pm_live_file, that the request wants. */
static paimon_status add_wanted(pm_live *live, const pm_buffer *files, chooser *c,
                                paimon_error *err) {
  for (size_t i = 0; i < PM_ITEM_COUNT(*files, pm_live_file); i++) {
    const pm_live_file *file = PM_ITEMS(*files, pm_live_file) + i;
    bool wanted;
    PM_TRY(choose_entry(&wanted, file->entry, c, err));
    if (wanted) {
      pm_buffer_append(&live->files, file, sizeof *file);
    }
  }
  return pm_buffer_check(&live->files, err);
}

/* Adds the snapshot's files in the partitions of `c->named`, without reading a manifest. */
static paimon_status add_indexed(pm_live *live, const pm_partition_index *index, chooser *c,
                                 paimon_error *err) {
  pm_buffer files = {0};
  size_t skipped = index->partition_count;
  for (size_t i = 0; i < PM_ITEM_COUNT(c->named, uint64_t); i++) {
    const size_t before = files.size;
    pm_partition_index_find(&files, index, PM_ITEMS(c->named, uint64_t)[i]);
    skipped -= files.size > before;
  }
  pm_count(c->request->counters, PAIMON_PARTITIONS_SKIPPED, (int64_t)skipped);
  paimon_status status = pm_buffer_check(&files, err);
  if (status == PAIMON_OK && files.size > 0) {
    qsort(files.data, PM_ITEM_COUNT(files, pm_live_file), sizeof(pm_live_file),
          pm_live_file_by_ordinal);
    status = add_wanted(live, &files, c, err);
  }
  pm_buffer_release(&files);
  return status;
}

/* Drops the snapshot's files that the overlay hides, and swaps in those that it deletes from. */
static void mask_stored(pm_live *live, const pm_overlay *overlay, const pm_schema *schema) {
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  size_t kept = 0;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_slice partition = files[i].entry->partition;
    if (overlay->hides != NULL && overlay->hides(overlay, partition)) {
      continue;
    }
    const pm_overlay_part *part =
        overlay->parts.masked_files == 0
            ? NULL
            : pm_overlay_find(&overlay->parts, schema->partition_row, partition);
    const pm_live_file *masked =
        part != NULL ? pm_live_file_find(&part->masked, files[i].ordinal) : NULL;
    files[kept++] = masked != NULL ? *masked : files[i];
  }
  live->files.size = kept * sizeof *files;
}

/* Applies the overlay to `live`, which has only the snapshot's files. Of the new files, it adds
 * those that the request wants. */
static paimon_status apply_overlay(pm_live *live, const pm_overlay *overlay, chooser *c,
                                   paimon_error *err) {
  mask_stored(live, overlay, c->request->store->schema);
  pm_buffer parts = {0};
  paimon_status status = pm_overlay_list(&parts, &overlay->parts, &c->named, err);
  for (size_t i = 0; status == PAIMON_OK && i < PM_ITEM_COUNT(parts, void *); i++) {
    status = add_wanted(live, &PM_ITEMS(parts, const pm_overlay_part *)[i]->added, c, err);
  }
  pm_buffer_release(&parts);
  return status;
}

static paimon_status list_state(pm_live *live, const pm_live_filter *filter, chooser *c,
                                paimon_error *err) {
  const pm_store *store = c->request->store;
  const pm_overlay *overlay = store->overlay;
  c->hide_level_zero = store->settings.hides_level_zero;
  if (overlay != NULL && overlay->stored != NULL && c->named.size > 0) {
    PM_TRY(add_indexed(live, overlay->stored, c, err));
  } else {
    PM_TRY(pm_live_add_state(live, store, store->snapshot, filter, err));
  }
  c->hide_level_zero = false;
  return overlay == NULL ? PAIMON_OK : apply_overlay(live, overlay, c, err);
}

static bool tests_partitions(const pm_predicate *predicate, const pm_schema *schema) {
  if (predicate == NULL) {
    return false;
  }
  bool found = predicate->node == PM_LEAF &&
               pm_columns_position(&schema->partition, predicate->leaf.column) != PM_ABSENT;
  for (size_t i = 0; !found && predicate->node != PM_LEAF && i < predicate->child_count; i++) {
    found = tests_partitions(predicate->children[i], schema);
  }
  return found;
}

static paimon_status list_files(pm_reading *reading, size_t *before_count, pm_live *live,
                                chooser *c, paimon_error *err) {
  const pm_store *store = c->request->store;
  const bool prefilters =
      pm_chooses_partitions(store) || tests_partitions(c->request->filter, store->schema);
  const pm_live_filter filter = {choose_manifest, choose_entry, c,
                                 prefilters ? choose_partition : NULL};
  if (c->request->file_set != NULL) {
    *reading = c->request->file_set->merged ? PM_READ_STATE : PM_READ_RECORDS;
    return pm_file_set_list(live, c->request->file_set, store, &filter, err);
  }
  if (!pm_is_incremental(store)) {
    *reading = PM_READ_STATE;
    return list_state(live, &filter, c, err);
  }
  bool is_diff;
  PM_TRY(pm_incremental_files(live, &is_diff, before_count, store, &filter, err));
  *reading = is_diff ? PM_READ_DIFF : PM_READ_RECORDS;
  return PAIMON_OK;
}

/* Lists the files of the buckets that the filter allows. If a file turns out to be in the wrong
 * bucket, a key may be in any, so it lists them again without ruling out buckets. */
static paimon_status list_in_buckets(pm_reading *reading, size_t *before_count, pm_arena *arena,
                                     pm_live *live, chooser *c, paimon_error *err) {
  const pm_store *store = c->request->store;
  const int64_t first_ordinal = live->next_ordinal;
  PM_TRY(pm_bucket_filter_init(&c->buckets, arena, store, c->request->filter, err));
  c->examines = c->buckets.hashes != NULL || c->request->examines_placement;
  if (c->examines) {
    PM_TRY(pm_placement_init(&c->placement, arena, store, err));
  }
  PM_TRY(list_files(reading, before_count, live, c, err));
  if (!c->misplaced || c->buckets.hashes == NULL) {
    return PAIMON_OK;
  }
  c->buckets = (pm_bucket_filter){0};
  pm_map_release(&c->skipped_buckets);
  live->files.size = 0;
  live->next_ordinal = first_ordinal;
  return list_files(reading, before_count, live, c, err);
}

/* Fails if a file predates a REPLACE TABLE, which reuses field ids (meta/history/generations.h).
 * This must come before statistics rule files out, since that file's would be misread too. */
static paimon_status check_generations(const pm_store *store, const pm_live *live,
                                       paimon_error *err) {
  int64_t checked = store->schema->id;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    const pm_data_file *file = &PM_ITEMS(live->files, pm_live_file)[i].entry->file;
    if (file->schema_id != checked) {
      PM_TRY(pm_store_check_file_generation(store, file->name, file->schema_id, err));
      checked = file->schema_id;
    }
  }
  return PAIMON_OK;
}

/* Groups the files by bucket with a counting sort. Buckets are in the order of their first files.
 */
static paimon_status group(pm_gathered *out, pm_arena *arena, chooser *c, const pm_live *live,
                           size_t before_count, paimon_error *err) {
  const pm_run all = pm_run_of(&live->files);
  size_t *bucket_of = PM_NEW(arena, size_t, all.count);
  pm_live_file *sorted = PM_NEW(arena, pm_live_file, all.count);
  PM_ALLOCATED(bucket_of);
  PM_ALLOCATED(sorted);
  for (size_t i = 0; i < all.count; i++) {
    const pm_entry *entry = all.files[i].entry;
    PM_TRY(pm_bucket_name(&c->scratch, entry->partition, entry->bucket, err));
    bucket_of[i] = pm_map_get(&c->bucket_numbers, pm_buffer_slice(&c->scratch));
    if (bucket_of[i] == PM_ABSENT) {
      bucket_of[i] = c->bucket_numbers.count;
      PM_TRY(pm_map_put(&c->bucket_numbers, pm_buffer_slice(&c->scratch), bucket_of[i], err));
    }
  }
  out->count = c->bucket_numbers.count;
  PM_ALLOCATED(out->buckets = PM_NEW(arena, pm_bucket_files, out->count));
  for (size_t i = 0; i < all.count; i++) {
    (i < before_count ? &out->buckets[bucket_of[i]].before : &out->buckets[bucket_of[i]].files)
        ->count++;
  }
  for (size_t b = 0, start = 0; b < 2 * out->count; b++) {
    pm_run *run = b % 2 == 0 ? &out->buckets[b / 2].before : &out->buckets[b / 2].files;
    run->files = sorted + start;
    start += run->count;
    run->count = 0;
  }
  for (size_t i = 0; i < all.count; i++) {
    pm_run *run =
        i < before_count ? &out->buckets[bucket_of[i]].before : &out->buckets[bucket_of[i]].files;
    sorted[run->files - sorted + run->count++] = all.files[i];
  }
  return PAIMON_OK;
}

paimon_status pm_gather(pm_gathered *out, pm_arena *arena, pm_live *live,
                        const pm_scan_request *request, paimon_error *err) {
  chooser c = {.request = request, .only_bucket = -1};
  size_t before_count = 0;
  const pm_interrupt *watched = pm_io_watch(&request->interrupt);
  paimon_status status;
  PM_STEP(pm_store_check_intact(request->store, err));
  PM_STEP(pm_opt_number(&c.only_bucket, &request->store->options, PM_OPT_SCAN_BUCKET, err));
  PM_STEP(pm_chosen_partitions_init(&c.chosen, arena, request->store, err));
  if (request->store->overlay != NULL) {
    PM_STEP(pm_partition_hashes_of(&c.named, request->store->schema, request->filter, err));
  }
  PM_STEP(list_in_buckets(&out->reading, &before_count, arena, live, &c, err));
  out->misplaced = c.misplaced;
  PM_STEP(check_generations(request->store, live, err));
  PM_STEP(group(out, arena, &c, live, before_count, err));
  pm_count(request->counters, PAIMON_BUCKETS_READ, (int64_t)out->count);
  pm_count(request->counters, PAIMON_BUCKETS_SKIPPED, (int64_t)c.skipped_buckets.count);

done:
  pm_io_watch(watched);
  live->files.size = 0;
  pm_placement_release(&c.placement);
  pm_map_release(&c.partitions);
  pm_map_release(&c.skipped_buckets);
  pm_map_release(&c.bucket_numbers);
  pm_buffer_release(&c.named);
  pm_buffer_release(&c.scratch);
  return status;
}
