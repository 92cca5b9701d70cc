#include "engine/read/section_reader.h"

#include "engine/read/file/columns_stream.h"
#include "engine/read/file/file_stream.h"
#include "engine/read/file/warm_stream.h"
#include "engine/read/lookup/newest_stream.h"
#include "engine/read/merge/diff_stream.h"

/* A large file is cut into parts that workers decode in parallel. In each column, the page at a cut
 * is decoded twice, so a part is made many pages long. */
enum { PART_ROWS = 1 << 19, SHORTEST_PART_ROWS = 1 << 17, LONGEST_PART_ROWS = 1 << 22 };
/* A bare file's rows are unknown until it is opened, and are guessed from its size. */
enum { BARE_ROW_BYTES = 8 };
/* A scan caches the footers of at most (the cache's size / this) files. */
enum { CACHE_BYTES_PER_FILE = 32 << 10 };

/* For `may_exceed_filter`: makes the filter a `hint`, but still tests rows on its key conditions.
 * Planning drops files by those, so a key that fails them may be missing its newest record. */
static paimon_status relax_filter(pm_read *lone, pm_arena *arena, paimon_error *err) {
  lone->hint = lone->filter;
  return pm_read_key_filter(&lone->filter, arena, lone, err);
}

paimon_status pm_section_reader_init(pm_section_reader *out, pm_arena *arena, const pm_read *read,
                                     paimon_error *err) {
  *out = (pm_section_reader){.read = read, .lone_files = *read};
  const bool keyed = pm_store_has_key(read->store);
  const bool drops_retractions = keyed && !read->exact_kinds;
  if (keyed) {
    PM_TRY(pm_within(pm_merging_init(&out->merging, arena, read, err), err, "table '%s'",
                     read->store->path));
  }
  if (drops_retractions) {
    PM_TRY(pm_read_extend(&out->lone_files, arena, read, err));
    out->lone_files.parts = read->parts;
  }
  if (read->may_exceed_filter) {
    PM_TRY(relax_filter(&out->lone_files, arena, err));
  }
  if (drops_retractions) {
    PM_TRY(pm_read_drop_retractions(&out->lone_files, arena, err));
  }
  out->later_files = out->lone_files;
  out->later_files.bypasses_cache = true;
  out->cached_files_left = pm_cache_limit(read->store->context->cache) / CACHE_BYTES_PER_FILE;
  return PAIMON_OK;
}

void pm_section_reader_release(pm_section_reader *reader) {
  pm_release(reader->large);
  reader->large = NULL;
}

static int64_t likely_rows(const pm_data_file *file) {
  return file->rows >= 0 ? file->rows : (int64_t)(file->size / BARE_ROW_BYTES);
}

int64_t pm_section_likely_rows(const pm_section *section) {
  int64_t total = 0;
  for (size_t i = 0; i < section->files.count; i++) {
    const int64_t rows = PM_MAX(likely_rows(&section->files.files[i].entry->file), 0);
    total = rows < UINT32_MAX - total ? total + rows : UINT32_MAX;
  }
  return total;
}

/* How many rows the next part should have, if `left` rows of its file remain. */
static int64_t part_rows(const pm_section_reader *r, int64_t left) {
  if (r->sharing_threads == 0 || r->read->prefetcher != NULL) {
    return PART_ROWS;
  }
  const int64_t to_come = PM_MIN(left, INT64_MAX / 2) + r->rows_after;
  const int64_t share = to_come / (int64_t)(2 * r->sharing_threads);
  const int64_t rows = PM_MIN(PM_MAX(share, SHORTEST_PART_ROWS), LONGEST_PART_ROWS);
  /* A short remainder is not worth a cut. */
  return left - rows < SHORTEST_PART_ROWS / 2 ? PM_MAX(left, rows) : rows;
}

/* The cost, in rows, of skipping from range `i` of the large file to the next. That one starts in
 * pages of its own, so threads that share a read should share scattered rows too. */
static int64_t skip_cost(const pm_section_reader *r, size_t i) {
  enum { MOST_ROWS = 1 << 15 };
  const pm_ranges *rows = &r->large->rows;
  if (r->sharing_threads == 0 || i + 1 == pm_ranges_count(rows)) {
    return 0;
  }
  return PM_MIN(pm_ranges_at(rows, i + 1).start - pm_ranges_at(rows, i).end, (int64_t)MOST_ROWS);
}

/* Where the part that starts at the reader's position ends. */
static int64_t part_end(pm_section_reader *r) {
  const pm_ranges *rows = &r->large->rows;
  int64_t wanted = part_rows(r, r->rows_left);
  r->rows_left -= PM_MIN(wanted, r->rows_left);
  for (; r->range < pm_ranges_count(rows); r->range++) {
    const pm_range range = pm_ranges_at(rows, r->range);
    const int64_t start = PM_MAX(range.start, r->position);
    if (range.end - start > wanted) {
      const pm_footer *footer = r->large->source.footer;
      if (footer == NULL || footer->format->seeks) {
        return start + wanted;
      }
      while (footer->group_starts[r->group] < start + wanted) {
        r->group++;
      }
      return footer->group_starts[r->group];
    }
    if (range.end > start) {
      wanted -= PM_MIN(range.end - start + skip_cost(r, r->range), wanted);
    }
  }
  return INT64_MAX;
}

static paimon_status next_part(pm_stream **out, pm_section_reader *r, paimon_error *err) {
  const pm_range part = {r->position, part_end(r)};
  r->position = part.end;
  const paimon_status status = pm_file_stream_new(out, r->large, part, err);
  if (part.end == INT64_MAX) {
    pm_section_reader_release(r);
  }
  return status;
}

static paimon_status read_file(pm_stream **out, pm_section_reader *r, pm_run run,
                               paimon_error *err) {
  const pm_data_file *file = &run.files[0].entry->file;
  /* To cut a file into parts, this thread must open it now. A filter may select too little of a
   * remote file to be worth that wait, so such a file stays whole and opens in the background. */
  const bool opens_later =
      r->read->filter != NULL && pm_warms_up(r->read->prefetcher, &r->read->tuning);
  if (opens_later || likely_rows(file) <= part_rows(r, likely_rows(file))) {
    if (r->cached_files_left == 0) {
      return pm_run_stream_new(out, &r->later_files, run, err);
    }
    r->cached_files_left--;
    return pm_run_stream_new(out, &r->lone_files, run, err);
  }
  r->range = r->group = 0;
  r->position = 0;
  PM_TRY(pm_open_file_new(&r->large, &r->lone_files, run.files, err));
  r->rows_left = pm_ranges_rows(&r->large->rows);
  for (size_t i = 0; i < pm_ranges_count(&r->large->rows); i++) {
    r->rows_left += skip_cost(r, i);
  }
  return next_part(out, r, err);
}

/* A merge cannot skip rows by a filter on non-key columns. So for a large file, it pays to read the
 * footer, which may show that its writer never repeats a key. For a remote file that read delays
 * the other files, so the file must be larger still. */
paimon_status pm_section_is_plain(bool *out, const pm_store *store, const pm_section *section,
                                  paimon_error *err) {
  enum { SMALL_FILE_ROWS = 4096 };
  *out = section->mode == PM_SECTION_FILE;
  if (section->mode != PM_SECTION_MERGE || section->run_count > 1 || section->runs->count > 1 ||
      section->runs->files->entry->file.rows <=
          (store->branch.fs->remote ? PART_ROWS : SMALL_FILE_ROWS)) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  pm_read keys;
  pm_open_file *file = NULL;
  paimon_status status;
  PM_STEP(pm_read_init(&keys, &arena, store, NULL, err));
  keys.output_count = pm_read_add(&keys, store->schema->key.items[0]) + 1;
  PM_STEP(pm_open_file_new(&file, &keys, section->runs->files, err));
  *out = file->source.footer != NULL && file->source.footer->writer_merges_keys;

done:
  pm_release(file);
  pm_arena_release(&arena);
  return status;
}

static paimon_status read_merged(pm_stream **out, pm_section_reader *r, const pm_section *section,
                                 paimon_error *err) {
  PM_TRY(pm_newest_stream_new(out, &r->merging, section, err));
  if (*out != NULL) {
    return PAIMON_OK;
  }
  bool plain;
  PM_TRY(pm_section_is_plain(&plain, r->read->store, section, err));
  return plain ? read_file(out, r, section->runs[0], err)
               : pm_merge_runs(out, &r->merging, section->runs, section->run_count, err);
}

paimon_status pm_section_reader_next(pm_stream **out, pm_section_reader *reader,
                                     paimon_error *err) {
  const pm_section *section = reader->section;
  reader->section = NULL;
  *out = NULL;
  if (section == NULL) {
    return reader->large == NULL ? PAIMON_OK : next_part(out, reader, err);
  }
  switch (section->mode) {
    case PM_SECTION_FILE:
      return read_file(out, reader, section->runs[0], err);
    case PM_SECTION_MERGE:
      return read_merged(out, reader, section, err);
    case PM_SECTION_COLUMNS:
      return pm_columns_stream_new(out, reader->read, section->runs[0], err);
    default:
      return pm_diff_stream_new(out, reader->read, section, err);
  }
}
