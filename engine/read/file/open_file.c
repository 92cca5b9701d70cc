#include "engine/read/file/open_file.h"

#include <inttypes.h>
#include <xxhash.h>

#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"
#include "engine/read/file/letter_case.h"
#include "engine/read/file/read_ahead.h"
#include "engine/read/file/short_partition.h"
#include "engine/scan/file_index.h"

enum {
  BATCH_ROWS = 4096,
  BATCH_FILE_BYTES = 4 << 20, /* Files of large rows get smaller batches. */
  LOOKUP_ROWS = 1 << 16,      /* A filter that leaves at most this many rows counts as a lookup. */
};

static void open_file_clear(void *self) {
  pm_open_file *open = self;
  pm_prefetch_release(&open->metadata);
  pm_release(open->source.file);
  pm_release(open->source.footer);
  pm_release(open->deletions);
  pm_release(open->only);
  pm_ranges_release(&open->rows);
  pm_arena_release(&open->arena);
}

paimon_status pm_file_deletions(pm_deletions **out, const pm_store *store, const pm_live_file *file,
                                paimon_error *err) {
  *out = pm_retain(file->deletions);
  if (*out != NULL || file->deletion_file == NULL) {
    return PAIMON_OK;
  }
  pm_file *index;
  PM_TRY(pm_open_index(&index, store, file->deletion_file, err));
  const paimon_status status =
      pm_deletions_load(out, index, file->deletion_range->offset, file->deletion_range->length,
                        store->context->cache, err);
  pm_release(index);
  return status;
}

bool pm_open_file_mask(const pm_open_file *open, uint8_t *alive, uint8_t *scratch, int64_t start,
                       size_t count) {
  if (open->deletions != NULL && pm_deletions_mask(open->deletions, alive, start, count) == count) {
    return false;
  }
  if (open->only == NULL) {
    return true;
  }
  memset(scratch, 1, count);
  pm_deletions_mask(open->only, scratch, start, count);
  uint8_t any = 0;
  for (size_t i = 0; i < count; i++) {
    any |= alive[i] &= scratch[i] ^ 1;
  }
  return any != 0;
}

static paimon_status load_deletions(pm_open_file *open, const pm_store *store,
                                    const pm_live_file *live, paimon_error *err) {
  const pm_live_file only = {.deletion_file = live->only_file, .deletion_range = live->only_range};
  PM_TRY(pm_file_deletions(&open->deletions, store, live, err));
  return pm_file_deletions(&open->only, store, &only, err);
}

/* Keeps a condition from being tested on the file's index if the format alters the values that it
 * tests (pm_value_changes). Java indexes the unaltered values, so the index could miss a match. */
static paimon_status drop_changed(const pm_predicate **out, pm_arena *arena,
                                  const pm_predicate *leaf, void *context, paimon_error *err) {
  (void)arena, (void)err;
  const pm_file_columns *columns = context;
  const pm_format *format = pm_format_of_file(columns->file->entry->file.name);
  const paimon_type *type = columns->stored.fields[leaf->leaf.column].type;
  *out = pm_format_keeps_values(format, &leaf->leaf, type) ? leaf : NULL;
  return PAIMON_OK;
}

static paimon_status narrow_by_index(pm_open_file *open, paimon_error *err) {
  const pm_store *store = open->columns.read->store;
  const pm_entry *entry = open->columns.file->entry;
  const pm_data_file *file = &entry->file;
  const pm_predicate *filter = store->settings.file_indexes ? open->columns.stored_filter : NULL;
  const pm_format *format = pm_format_of_file(file->name);
  if (format != NULL && format->changes != NULL) {
    PM_TRY(pm_predicate_rewrite(&filter, &open->arena, filter, drop_changed, &open->columns, err));
  }
  if (filter == NULL) {
    return PAIMON_OK;
  }
  pm_file *index = NULL;
  if (file->embedded_index.size > 0) {
    PM_TRY(pm_file_of_bytes(&index, file->name, file->embedded_index, err));
  }
  for (size_t i = 0; index == NULL && i < file->extra_files.count; i++) {
    if (strcmp(pm_path_extension(file->extra_files.items[i]), "index") == 0) {
      PM_TRY(pm_open_data(&index, store, entry, file->extra_files.items[i], err));
    }
  }
  if (index == NULL) {
    return PAIMON_OK;
  }
  const paimon_status status =
      pm_within(pm_file_index_narrow(&open->rows, index, &open->columns.stored, filter, err), err,
                "the index of '%s'", index->path);
  pm_release(index);
  return status;
}

/* Leaves out the rows whose locators the filter rules out. */
static paimon_status narrow_by_locators(pm_open_file *open, paimon_error *err) {
  const size_t position = pm_read_position(open->columns.read, PAIMON_ROW_LOCATOR);
  const pm_leaf *leaf = pm_predicate_required(open->columns.filter, position);
  if (leaf == NULL) {
    return PAIMON_OK;
  }
  const pm_int128 first = pm_locator(open->columns.file, 0);
  const pm_int128 most = pm_locator_position(INT64_MAX);
  pm_ranges allowed = {0};
  for (size_t i = 0; i < leaf->interval_count; i++) {
    const pm_int128 low = PM_MAX(leaf->intervals[i].low.integer - first, (pm_int128)0);
    const pm_int128 high = PM_MIN(leaf->intervals[i].high.integer - first, most);
    if (low <= high) {
      pm_ranges_add(&allowed, (int64_t)low, (int64_t)high + 1);
    }
  }
  const paimon_status status = pm_ranges_intersect(&open->rows, &allowed, err);
  pm_ranges_release(&allowed);
  return status;
}

static paimon_status load_footer(pm_open_file *open, paimon_error *err) {
  const pm_data_file *file = &open->columns.file->entry->file;
  const pm_format *format = NULL;
  if (open->columns.read->store->listing == NULL) {
    format = pm_format_of_file(file->name);
    if (format == NULL) {
      return pm_unsupported(err, "the file format '%s' is not supported",
                            pm_path_extension(file->name));
    }
  }
  pm_footer *footer;
  pm_footer_prefetch(&open->metadata, open->source.file, format, open->source.cache);
  PM_TRY(pm_footer_load(&footer, open->source.file, format, open->source.cache, err));
  open->source.footer = footer;
  const int64_t rows = pm_footer_rows(footer);
  if (file->rows < 0 && rows >> PM_POSITION_BITS == 0) {
    pm_ranges_add(&open->rows, 0, rows);
  } else if (rows != file->rows) {
    return pm_corrupt(err, "it has %" PRId64 " rows, but the table records %" PRId64, rows,
                      file->rows);
  }
  PM_TRY(narrow_by_locators(open, err));
  PM_TRY(pm_match_letter_case(&open->columns, &open->arena, footer, err));
  return pm_file_columns_adapt(&open->columns, &open->arena, footer, err);
}

/* Adds to `kept` the rows of `open->rows` that lie in `group` and that the format cannot rule out.
 * `*next` is the first range that may overlap the group. */
static paimon_status prune_group(pm_ranges *kept, const pm_open_file *open, size_t group,
                                 size_t *next, paimon_error *err) {
  const pm_footer *footer = open->source.footer;
  const int64_t start = footer->group_starts[group];
  const int64_t end = footer->group_starts[group + 1];
  pm_ranges rows = {0};
  for (; *next < pm_ranges_count(&open->rows); ++*next) {
    const pm_range range = pm_ranges_at(&open->rows, *next);
    pm_ranges_add(&rows, PM_MAX(range.start, start), PM_MIN(range.end, end));
    if (range.end > end) {
      break;
    }
  }
  paimon_status status = pm_buffer_check(&rows.buffer, err);
  if (status == PAIMON_OK && pm_ranges_count(&rows) > 0 && open->columns.stored_filter != NULL &&
      footer->format->prune != NULL) {
    status = footer->format->prune(&rows, &open->source, group, open->columns.stored_filter, err);
  }
  pm_count(open->source.counters,
           pm_ranges_count(&rows) > 0 ? PAIMON_ROW_GROUPS_READ : PAIMON_ROW_GROUPS_SKIPPED, 1);
  for (size_t i = 0; i < pm_ranges_count(&rows); i++) {
    pm_ranges_add(kept, pm_ranges_at(&rows, i).start, pm_ranges_at(&rows, i).end);
  }
  pm_ranges_release(&rows);
  return status;
}

/* Prefetches the page indexes and the like of all row groups. They are small, and get cached. */
static void prefetch_indexes(pm_open_file *open) {
  const pm_source *source = &open->source;
  pm_prefetcher *prefetcher = pm_prefetcher_of(source->file);
  if (prefetcher == NULL || source->footer->format->locate_indexes == NULL) {
    return;
  }
  pm_buffer spans = {0};
  for (size_t group = 0; group < source->footer->group_count; group++) {
    source->footer->format->locate_indexes(&spans, source, group, open->columns.stored_filter);
  }
  pm_prefetch_keep(source->file, true);
  pm_prefetch_add(&open->metadata, source->file, &spans, pm_prefetcher_room(prefetcher) / 8);
  pm_buffer_release(&spans);
}

static paimon_status prune(pm_open_file *open, paimon_error *err) {
  pm_ranges kept = {0};
  paimon_status status = pm_buffer_check(&open->rows.buffer, err);
  for (size_t group = 0, next = 0; status == PAIMON_OK && group < open->source.footer->group_count;
       group++) {
    status = prune_group(&kept, open, group, &next, err);
  }
  pm_ranges_release(&open->rows);
  open->rows = kept;
  return status != PAIMON_OK ? status : pm_buffer_check(&kept.buffer, err);
}

/* Whether to cache decoded pages. Doing so slows a scan, and helps only if another follows. So a
 * lookup of a few rows always caches them, but a scan only if these columns were scanned before. */
static bool worth_keeping(const pm_open_file *open, int64_t rows) {
  enum { GUESSED_VALUE_BYTES = 8 };
  const pm_source *source = &open->source;
  if (open->columns.stored_filter != NULL && rows <= LOOKUP_ROWS) {
    return true;
  }
  if ((double)rows * (double)source->columns->field_count * GUESSED_VALUE_BYTES >
      (double)pm_cache_limit(source->cache)) {
    return false;
  }
  const pm_read *read = open->columns.read;
  const pm_cache_key key =
      pm_cache_key_of(source->file, PM_CACHED_MARK, UINT64_MAX,
                      XXH3_64bits(read->slots, read->slot_count * sizeof *read->slots));
  return pm_cache_seen(source->cache, key);
}

static paimon_status open_data(pm_open_file *open, paimon_error *err) {
  pm_source *source = &open->source;
  paimon_status status = load_footer(open, err);
  if (status == PAIMON_OK) {
    prefetch_indexes(open);
    status = prune(open, err);
  }
  PM_TRY(pm_within(status, err, "data file '%s'", source->file->path));
  const int64_t all = pm_footer_rows(source->footer);
  const int64_t wanted = pm_ranges_rows(&open->rows);
  pm_count(source->counters, PAIMON_FILES_READ, 1);
  pm_count(source->counters, PAIMON_ROWS_SKIPPED, all - wanted);
  source->keep_pages = source->cache != NULL && worth_keeping(open, wanted);
  pm_prefetch_keep(source->file, source->keep_pages);
  const uint64_t row_bytes = open->columns.fetches_blobs
                                 ? BATCH_FILE_BYTES
                                 : source->file->size / (uint64_t)PM_MAX(all, 1) + 1;
  open->batch_rows =
      PM_MAX(PM_MIN(BATCH_FILE_BYTES / row_bytes, (uint64_t)BATCH_ROWS), (uint64_t)1);
  return PAIMON_OK;
}

static paimon_status allow_prefetch(pm_source *source, const pm_read *read, paimon_error *err) {
  if (!source->file->remote || read->tuning.no_read_ahead) {
    return PAIMON_OK;
  }
  pm_prefetcher *prefetcher = pm_retain(read->prefetcher);
  if (prefetcher == NULL) {
    /* The file gets a prefetcher of its own. Others may be open, so use an eighth of the limits. */
    pm_fetch_limits limits = pm_read_limits(read->store->context, &read->tuning);
    limits.threads = (limits.threads + 7) / 8;
    limits.memory /= 8;
    PM_TRY(pm_prefetcher_new(&prefetcher, limits, err));
  }
  const paimon_status status = pm_prefetch_wrap(&source->file, prefetcher, source->cache, err);
  pm_release(prefetcher);
  return status;
}

/* Reads the footer. If the file is not in the partition folder as Java names it, tries pypaimon's
 * names. Opening a remote file makes no request, so only this read shows that it is missing. */
static paimon_status open_data_anywhere(pm_open_file *open, const pm_read *read,
                                        const pm_entry *entry, paimon_error *err) {
  PM_TRY(allow_prefetch(&open->source, read, err));
  const paimon_status status = open_data(open, err);
  if (status != PAIMON_NOT_FOUND || open->source.footer != NULL) {
    return status;
  }
  pm_prefetch_release(&open->metadata);
  pm_release(open->source.file);
  open->source.file = NULL;
  PM_TRY(pm_open_data_elsewhere(&open->source.file, read->store, entry, NULL, status, err));
  PM_TRY(allow_prefetch(&open->source, read, err));
  return open_data(open, err);
}

static paimon_status prepare(pm_open_file *open, const pm_read *read, const pm_live_file *live,
                             paimon_error *err) {
  const pm_store *store = read->store;
  const pm_data_file *file = &live->entry->file;
  open->origin = live;
  if (pm_row_has_short_form(live->entry->partition, store->schema->partition_row)) {
    PM_TRY(pm_lengthen_partition(&live, &open->arena, store, err));
  }
  PM_TRY(pm_within(pm_file_columns_init(&open->columns, &open->arena, read, live, err), err,
                   "data file '%s'", file->name));
  open->batch_rows = BATCH_ROWS;
  open->source = (pm_source){.columns = &open->columns.stored,
                             .options = store->listing == NULL ? &store->options : NULL,
                             .cache = store->context->cache,
                             .counters = read->counters};
  const bool impossible = pm_predicate_is_false(open->columns.stored_filter);
  if (!impossible) {
    pm_ranges_add(&open->rows, 0, file->rows);
    PM_TRY(pm_buffer_check(&open->rows.buffer, err));
    PM_TRY(narrow_by_index(open, err));
  }
  if (impossible || (file->rows >= 0 && pm_ranges_count(&open->rows) == 0)) {
    pm_count_skipped_file(read->counters, file);
    return PAIMON_OK;
  }
  PM_TRY(load_deletions(open, store, live, err));
  if (file->rows >= 0 && open->columns.stored.field_count == 0) {
    return PAIMON_OK;
  }
  if (live->buffered != NULL) {
    open->source.footer = pm_retain(live->buffered);
    return prune(open, err);
  }
  PM_TRY(pm_open_data(&open->source.file, store, live->entry, NULL, err));
  if (read->bypasses_cache && !open->source.file->remote) {
    open->source.cache = NULL;
  }
  return open_data_anywhere(open, read, live->entry, err);
}

paimon_status pm_open_file_new(pm_open_file **out, const pm_read *read, const pm_live_file *file,
                               paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, open_file_clear));
  return pm_release_if_failed(out, prepare(*out, read, file, err));
}
