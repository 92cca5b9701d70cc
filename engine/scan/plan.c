#include "engine/scan/plan.h"

#include "engine/base/os/system.h"
#include "engine/meta/manifest/deletions.h"
#include "engine/scan/chosen_partitions.h"
#include "engine/scan/overlay.h"
#include "engine/scan/statistics.h"
#include "paimonlite/sys/planner.h"

typedef struct planner {
  paimon_scan *scan;
  const pm_scan_request *request;
  const pm_predicate *key_filter;
  int64_t split_size;
  int64_t open_cost;
  pm_buffer sections; /* The sections of the current bucket. */
} planner;

static void scan_clear(void *self) {
  paimon_scan *scan = self;
  pm_buffer_release(&scan->splits);
  pm_live_release(&scan->live);
  pm_held_release(&scan->stores);
  pm_release(scan->planned_for);
  pm_arena_release(&scan->arena);
}

paimon_status pm_scan_new(paimon_scan **out, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, scan_clear));
  return PAIMON_OK;
}

static paimon_status keep_key_leaf(const pm_predicate **out, pm_arena *arena,
                                   const pm_predicate *leaf, void *context, paimon_error *err) {
  const pm_schema *schema = context;
  (void)arena;
  (void)err;
  *out = pm_is_key_column(schema, leaf->leaf.column) ? leaf : NULL;
  return PAIMON_OK;
}

paimon_status pm_key_part_of_filter(const pm_predicate **out, pm_arena *arena,
                                    const pm_schema *schema, const pm_predicate *filter,
                                    paimon_error *err) {
  return pm_predicate_rewrite(out, arena, filter, keep_key_leaf, (void *)schema, err);
}

void pm_count_skipped_file(pm_counters *counters, const pm_data_file *file) {
  pm_count(counters, PAIMON_FILES_SKIPPED, 1);
  pm_count(counters, PAIMON_ROWS_SKIPPED, PM_MAX(file->rows, 0));
  pm_count(counters, PAIMON_BYTES_SKIPPED, file->size);
}

paimon_status pm_scan_add_split(paimon_scan *scan, const pm_store *store,
                                const pm_section *sections, size_t count, paimon_error *err) {
  enum { GUESSED_ROW_BYTES = 16 };
  paimon_split *split = PM_NEW(&scan->arena, paimon_split, 1);
  PM_ALLOCATED(split);
  *split =
      (paimon_split){.scan = scan,
                     .store = store,
                     .sections = pm_arena_copy(&scan->arena, sections, count * sizeof *sections),
                     .section_count = count};
  PM_ALLOCATED(split->sections);
  for (size_t i = 0; i < count; i++) {
    for (size_t n = 0; n < sections[i].files.count; n++) {
      const pm_live_file *f = &sections[i].files.files[n];
      const pm_data_file *file = &f->entry->file;
      const int64_t rows = file->rows >= 0 ? file->rows : file->size / GUESSED_ROW_BYTES;
      split->stored_rows += f->only_range != NULL && f->only_range->cardinality >= 0
                                ? PM_MIN(rows, f->only_range->cardinality)
                                : rows;
    }
  }
  return pm_buffer_push(&scan->splits, &split, sizeof split, err);
}

void pm_count_skipped_split(pm_counters *counters, const paimon_split *split) {
  for (size_t i = 0; i < split->section_count; i++) {
    for (size_t n = 0; n < split->sections[i].files.count; n++) {
      pm_count_skipped_file(counters, &split->sections[i].files.files[n].entry->file);
    }
  }
}

/* The number of rows in a section, or -1 if it must be read to tell. */
static int64_t sure_rows(const pm_store *store, const pm_section *section) {
  if (section->mode != PM_SECTION_FILE || store->settings.data_evolution) {
    return -1;
  }
  const pm_live_file *live = section->runs[0].files;
  const pm_data_file *file = &live->entry->file;
  const int64_t deleted = live->deletions != NULL        ? pm_deletions_count(live->deletions)
                          : live->deletion_range != NULL ? live->deletion_range->cardinality
                                                         : 0;
  const bool may_retract = pm_store_has_key(store) && file->delete_rows != 0;
  return deleted < 0 || deleted > file->rows || may_retract || live->only_range != NULL
             ? -1
             : file->rows - deleted;
}

int64_t pm_split_sure_rows(const paimon_split *split, bool *whole) {
  int64_t total = 0;
  *whole = true;
  for (size_t i = 0; i < split->section_count; i++) {
    const int64_t rows = sure_rows(split->store, &split->sections[i]);
    total += PM_MAX(rows, 0);
    *whole &= rows >= 0;
  }
  return total;
}

bool pm_split_is_uncommitted(const paimon_split *split) {
  for (size_t i = 0; i < split->section_count; i++) {
    for (size_t n = 0; n < split->sections[i].files.count; n++) {
      const pm_live_file *f = &split->sections[i].files.files[n];
      if (f->ordinal >= PM_OVERLAY_ORDINALS || f->deletions != NULL || f->buffered != NULL) {
        return true;
      }
    }
  }
  return false;
}

paimon_status pm_keep_matching_files(pm_run *files, pm_arena *arena, const pm_store *store,
                                     const pm_predicate *filter, pm_counters *counters,
                                     paimon_error *err) {
  if (filter == NULL) {
    return PAIMON_OK;
  }
  pm_live_file *kept = PM_NEW(arena, pm_live_file, files->count);
  PM_ALLOCATED(kept);
  size_t count = 0;
  for (size_t i = 0; i < files->count; i++) {
    bool matches;
    PM_TRY(pm_file_may_match(&matches, store, files->files[i].entry, filter, err));
    if (matches) {
      kept[count++] = files->files[i];
    } else {
      pm_count_skipped_file(counters, &files->files[i].entry->file);
    }
  }
  *files = (pm_run){kept, count};
  return PAIMON_OK;
}

/* Whether a bucket's files can be read without merging. With deletion vectors or the merge engine
 * that keeps a key's first row, the files above level 0 have one undeleted record for each key. */
static bool needs_no_merge(const pm_store *store, pm_run files) {
  const pm_settings *settings = &store->settings;
  bool apart = settings->deletion_vectors || settings->first_row;
  for (size_t i = 0; apart && i < files.count; i++) {
    const pm_data_file *file = &files.files[i].entry->file;
    apart = file->level > 0 && (file->delete_rows <= 0 || settings->unsorted_files);
  }
  return apart;
}

static paimon_status cut_into_sections(planner *p, pm_reading reading, pm_bucket_files bucket,
                                       paimon_error *err) {
  const pm_store *store = p->request->store;
  pm_arena *arena = &p->scan->arena;
  if (store->settings.data_evolution) {
    return pm_sections_by_row_id(&p->sections, arena, bucket.files, err);
  }
  if (!pm_store_has_key(store) || reading == PM_READ_RECORDS ||
      (reading == PM_READ_STATE && needs_no_merge(store, bucket.files))) {
    const bool ordered = !pm_store_has_key(store) && store->settings.buckets > 0;
    return pm_sections_of_files(&p->sections, arena, bucket.files, ordered, err);
  }
  if (store->settings.unsorted_files) {
    return pm_unsupported(
        err, "merging the files of '%s' is not supported (pk-clustering-override)", store->path);
  }
  const pm_run unfiltered = bucket.files;
  pm_counters *counters = p->request->counters;
  PM_TRY(pm_keep_matching_files(&bucket.files, arena, store, p->key_filter, counters, err));
  if (reading == PM_READ_STATE) {
    return pm_sections_by_key(&p->sections, arena, store, bucket.files, unfiltered, err);
  }
  PM_TRY(pm_keep_matching_files(&bucket.before, arena, store, p->key_filter, counters, err));
  return pm_sections_of_diff(&p->sections, arena, store->schema, bucket.before, bucket.files, err);
}

paimon_status pm_section_may_match(bool *out, const pm_store *store, const pm_section *section,
                                   const pm_predicate *filter, paimon_error *err) {
  *out = section->mode != PM_SECTION_FILE &&
         (section->mode == PM_SECTION_COLUMNS || store->settings.combines_records);
  for (size_t i = 0; !*out && i < section->files.count; i++) {
    PM_TRY(pm_file_may_match(out, store, section->files.files[i].entry, filter, err));
  }
  return PAIMON_OK;
}

/* Drops the sections that cannot match, and packs the rest into splits of about the target size. */
static paimon_status pack(planner *p, paimon_error *err) {
  pm_section *sections = PM_ITEMS(p->sections, pm_section);
  size_t count = 0;
  int64_t weight = 0;
  for (size_t i = 0; i < PM_ITEM_COUNT(p->sections, pm_section); i++) {
    const pm_section section = sections[i];
    bool matches;
    PM_TRY(pm_section_may_match(&matches, p->request->store, &section, p->request->filter, err));
    int64_t size = 0;
    for (size_t n = 0; n < section.files.count; n++) {
      const pm_live_file *f = &section.files.files[n];
      size = PM_MIN(size + f->entry->file.size, INT64_MAX / 4);
      if (!matches) {
        pm_count_skipped_file(p->request->counters, &f->entry->file);
      }
    }
    if (!matches) {
      continue;
    }
    size = PM_MAX(size, p->open_cost);
    if (count > 0 && size > p->split_size - weight) {
      PM_TRY(pm_scan_add_split(p->scan, p->request->store, sections, count, err));
      count = 0;
      weight = 0;
    }
    sections[count++] = section;
    weight += size;
  }
  return count == 0 ? PAIMON_OK
                    : pm_scan_add_split(p->scan, p->request->store, sections, count, err);
}

static pm_slice partition_of(const pm_bucket_files *bucket) {
  return (bucket->files.count > 0 ? bucket->files : bucket->before).files[0].entry->partition;
}

/* Orders buckets by partition. Ties keep their order, which is that of their files' addresses. */
static int by_partition(const void *left, const void *right, void *partition_row) {
  const pm_bucket_files *a = left;
  const pm_bucket_files *b = right;
  const paimon_type *row = partition_row;
  const int order = pm_partition_compare(row, row->field_count, partition_of(a), partition_of(b));
  return order != 0 ? order : PM_ORDER(a->before.files, b->before.files);
}

static paimon_status plan(planner *p, const pm_map *taken, paimon_error *err) {
  const pm_store *store = p->request->store;
  pm_gathered gathered;
  bool sorts;
  PM_TRY(pm_opt_number(&p->split_size, &store->options, PM_OPT_SOURCE_SPLIT_TARGET_SIZE, err));
  PM_TRY(pm_opt_number(&p->open_cost, &store->options, PM_OPT_SOURCE_SPLIT_OPEN_FILE_COST, err));
  PM_TRY(pm_key_part_of_filter(&p->key_filter, &p->scan->arena, store->schema, p->request->filter,
                               err));
  PM_TRY(pm_gather(&gathered, &p->scan->arena, &p->scan->live, p->request, err));
  PM_TRY(pm_opt_flag(&sorts, &store->options, PM_OPT_SCAN_PLAN_SORT_PARTITION, err));
  if (sorts) {
    pm_qsort_r(gathered.buckets, gathered.count, sizeof *gathered.buckets, by_partition,
               (void *)store->schema->partition_row);
  }
  for (const pm_bucket_files *b = gathered.buckets; b < gathered.buckets + gathered.count; b++) {
    if (taken == NULL || pm_map_get(taken, partition_of(b)) == PM_ABSENT) {
      p->sections.size = 0;
      PM_TRY(cut_into_sections(p, gathered.reading, *b, err));
      PM_TRY(pack(p, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_scan_add(paimon_scan *scan, const pm_scan_request *request, const pm_map *taken,
                          paimon_error *err) {
  planner p = {.scan = scan, .request = request};
  PM_TRY(pm_hold(&scan->stores, pm_retain(request->store), err));
  const paimon_status status =
      pm_predicate_is_false(request->filter) ? PAIMON_OK : plan(&p, taken, err);
  pm_buffer_release(&p.sections);
  return status;
}

void paimon_scan_free(paimon_scan *scan) {
  pm_release(scan);
}

size_t paimon_scan_splits(const paimon_scan *scan, const paimon_split *const **splits) {
  *splits = PM_ITEMS(scan->splits, const paimon_split *);
  return PM_ITEM_COUNT(scan->splits, const paimon_split *);
}

int64_t paimon_split_stored_rows(const paimon_split *split) {
  return split->stored_rows;
}

int64_t paimon_scan_stored_rows(const paimon_scan *scan) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  int64_t rows = 0;
  for (size_t i = 0; i < count; i++) {
    rows += splits[i]->stored_rows;
  }
  return rows;
}

bool paimon_split_is_realtime(const paimon_split *split) {
  return split->is_realtime;
}
