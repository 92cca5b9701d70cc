#include "engine/upkeep/compact/higher_levels.h"

#include "engine/meta/binary_row.h"
#include "engine/read/file/file_stream.h"
#include "engine/scan/statistics.h"

/* Up to this many keys are listed one by one; of more, only the range of each file counts. */
enum { LISTED_KEYS = 1 << 15 };

typedef struct key_sets {
  pm_compaction *job;
  pm_arena *arena;
  pm_read read;
  pm_leaf *leaves; /* For each key column. */
  pm_interval **intervals;
  size_t room;
} key_sets;

static paimon_status add_interval(key_sets *k, size_t column, pm_value low, pm_value high,
                                  paimon_error *err) {
  pm_leaf *leaf = &k->leaves[column];
  if (leaf->interval_count == k->room) {
    return pm_corrupt(err, "a data file has more rows than its manifest records");
  }
  k->intervals[column][leaf->interval_count++] = (pm_interval){low, high, false};
  return PAIMON_OK;
}

static paimon_status add_batch(key_sets *k, const paimon_vector *batch, paimon_error *err) {
  for (size_t c = 0; c < batch->child_count; c++) {
    pm_leaf *leaf = &k->leaves[c];
    for (size_t row = 0; row < batch->length; row++) {
      pm_value value = pm_vector_get(batch->children[c], row);
      if (value.null) {
        leaf->null = true;
        continue;
      }
      if (pm_layout_is_real(leaf->layout) && isnan(value.real)) {
        leaf->nan = true;
        continue;
      }
      if (leaf->layout == PAIMON_LAYOUT_BYTES) {
        PM_ALLOCATED(value.bytes.data =
                         pm_arena_copy(k->arena, value.bytes.data, value.bytes.size));
      }
      PM_TRY(add_interval(k, c, value, value, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status add_keys(key_sets *k, const pm_live_file *file, paimon_error *err) {
  pm_feed feed = {0};
  paimon_status status = pm_run_stream_new(&feed.stream, &k->read, (pm_run){file, 1}, err);
  while (status == PAIMON_OK && feed.stream != NULL) {
    status = pm_feed_advance(&feed, err);
    if (status == PAIMON_OK && feed.batch != NULL) {
      status = add_batch(k, feed.batch, err);
    }
  }
  pm_feed_release(&feed);
  return status;
}

/* Adds the range of the first key column. Clears `*usable` if intervals cannot express it. */
static paimon_status add_range(bool *usable, key_sets *k, const pm_data_file *file,
                               paimon_error *err) {
  const paimon_type *type = k->job->store->schema->key_row->fields[0].type;
  pm_value low;
  pm_value high;
  *usable = *usable && !pm_layout_is_real(type->layout) &&
            pm_row_get(&low, file->min_key, 0, type) && pm_row_get(&high, file->max_key, 0, type) &&
            !low.null && !high.null;
  return *usable ? add_interval(k, 0, low, high, err) : PAIMON_OK;
}

static paimon_status init_sets(key_sets *k, size_t columns, paimon_error *err) {
  const pm_schema *schema = k->job->store->schema;
  PM_TRY(pm_read_init(&k->read, k->arena, k->job->store, NULL, err));
  PM_ALLOCATED(k->leaves = PM_NEW(k->arena, pm_leaf, columns));
  PM_ALLOCATED(k->intervals = PM_NEW(k->arena, pm_interval *, columns));
  for (size_t c = 0; c < columns; c++) {
    PM_ALLOCATED(k->intervals[c] = PM_NEW(k->arena, pm_interval, k->room));
    k->leaves[c] = (pm_leaf){.column = schema->key.items[c],
                             .layout = schema->key_row->fields[c].type->layout,
                             .intervals = k->intervals[c]};
    pm_read_add(&k->read, schema->key.items[c]);
  }
  k->read.output_count = columns;
  return PAIMON_OK;
}

/* A filter on the schema's columns that holds for every key in level 0 of `files`. */
static paimon_status key_filter(const pm_predicate **out, pm_arena *arena, pm_compaction *job,
                                pm_run files, paimon_error *err) {
  int64_t rows = 0;
  for (size_t i = 0; i < files.count && rows <= LISTED_KEYS; i++) {
    rows += files.files[i].entry->file.level == 0 ? files.files[i].entry->file.rows : 0;
  }
  const bool listed = rows <= LISTED_KEYS;
  const size_t columns = listed ? job->store->schema->key.count : 1;
  key_sets k = {job, arena, .room = listed ? (size_t)rows : files.count};
  bool usable = true;
  PM_TRY(init_sets(&k, columns, err));
  for (const pm_live_file *file = files.files; file < files.files + files.count; file++) {
    if (file->entry->file.level == 0) {
      PM_TRY(listed ? add_keys(&k, file, err) : add_range(&usable, &k, &file->entry->file, err));
    }
  }
  const pm_predicate **parts = PM_NEW(arena, const pm_predicate *, columns);
  PM_ALLOCATED(parts);
  for (size_t c = 0; usable && c < columns; c++) {
    PM_TRY(pm_predicate_leaf(&parts[c], arena, &k.leaves[c], err));
  }
  return pm_predicate_join(out, arena, PM_AND, parts, columns, err);
}

paimon_status pm_lookup_narrow(pm_rewrite *rewrite, pm_arena *arena, pm_compaction *job,
                               paimon_error *err) {
  const pm_run all = rewrite->older;
  if (all.count == 0) {
    return PAIMON_OK;
  }
  pm_live_file *kept = PM_NEW(arena, pm_live_file, all.count);
  PM_ALLOCATED(kept);
  PM_TRY(key_filter(&rewrite->filter, arena, job, rewrite->files, err));
  rewrite->older = (pm_run){kept, 0};
  for (size_t i = 0; i < all.count && !pm_predicate_is_false(rewrite->filter); i++) {
    bool may_match;
    PM_TRY(pm_file_may_match(&may_match, job->store, all.files[i].entry, rewrite->filter, err));
    kept[rewrite->older.count] = all.files[i];
    rewrite->older.count += may_match;
  }
  return PAIMON_OK;
}

static paimon_status mask_file(pm_compaction *job, const pm_live_file *file,
                               const int64_t *positions, size_t count, paimon_error *err) {
  pm_deletions *before;
  pm_deletions *after = NULL;
  paimon_status status;
  PM_TRY(pm_file_deletions(&before, job->store, file, err));
  PM_STEP(pm_deletions_add(&after, before, positions, count, err));
  PM_STEP(pm_changes_mask(&job->changes, file, after, err));

done:
  pm_release(after);
  pm_release(before);
  return status;
}

paimon_status pm_lookup_mask(pm_compaction *job, pm_run files, int64_t *locators, size_t count,
                             paimon_error *err) {
  if (count > 0) {
    qsort(locators, count, sizeof *locators, pm_order_int64);
  }
  for (size_t start = 0, end = 0; start < count; start = end) {
    const int64_t ordinal = locators[start] >> PM_POSITION_BITS;
    for (; end < count && locators[end] >> PM_POSITION_BITS == ordinal; end++) {
      locators[end] -= ordinal << PM_POSITION_BITS;
    }
    for (size_t i = 0; i < files.count; i++) {
      if (files.files[i].ordinal == ordinal) {
        PM_TRY(mask_file(job, &files.files[i], locators + start, end - start, err));
      }
    }
  }
  return PAIMON_OK;
}
