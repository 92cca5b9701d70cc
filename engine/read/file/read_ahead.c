#include "engine/read/file/read_ahead.h"

enum {
  MOST_CHUNKS = 32,
  SMALLEST_CHUNK = 64 << 10,
  /* A page holds several windows. So if this many of the last 32 windows had a row that passed the
   * filter, most pages of the other columns are needed. */
  DENSE_HITS = 4,
  DEFAULT_RANGE = 4 << 20,
  DEFAULT_GAP = 16 << 10,
};

/* The prefetched bytes for some rows of one row group, up to the row `end`. */
typedef struct chunk {
  pm_prefetch prefetch;
  int64_t end;
  uint64_t bytes;
} chunk;

/* Columns that are fetched together: either those that the filter tests, or the others. */
typedef struct column_set {
  bool tested;
  chunk chunks[MOST_CHUNKS];
  size_t count;
  uint64_t bytes;
  int64_t planned; /* The rows before this one have been prefetched or skipped. */
  size_t group;    /* With `range`: where the search for row `planned` resumes. */
  size_t range;
} column_set;

struct pm_read_ahead {
  const pm_open_file *file;
  pm_prefetcher *prefetcher;
  int64_t end;
  size_t windows;
  uint32_t hits; /* One bit for each of the last 32 windows: whether a row passed the filter. */
  column_set tested_columns;
  column_set other_columns;
  pm_ranges rows;
  pm_buffer spans;
  bool tested[]; /* For each stored column, whether the filter tests it. */
};

pm_fetch_limits pm_read_limits(const paimon_context *context, const pm_read_tuning *tuning) {
  return (pm_fetch_limits){
      .threads = pm_context_requests(context),
      .memory = tuning->buffer_size > 0 ? tuning->buffer_size : (uint64_t)context->memory / 2,
      .budget = tuning->buffer_size > 0 ? NULL : context->budget,
      .range = tuning->range_size > 0 ? tuning->range_size : DEFAULT_RANGE,
      .gap = tuning->hole_size > 0 ? tuning->hole_size : DEFAULT_GAP};
}

static size_t count_leaves(const pm_predicate *predicate) {
  size_t count = predicate->node == PM_LEAF;
  for (size_t i = 0; predicate->node != PM_LEAF && i < predicate->child_count; i++) {
    count += count_leaves(predicate->children[i]);
  }
  return count;
}

pm_read_ahead *pm_read_ahead_new(const pm_open_file *file, int64_t end) {
  const pm_file_columns *columns = &file->columns;
  pm_prefetcher *prefetcher = pm_prefetcher_of(file->source.file);
  if (prefetcher == NULL || file->source.footer->format->locate == NULL) {
    return NULL;
  }
  const size_t count = file->source.columns->field_count;
  pm_read_ahead *a = calloc(1, sizeof *a + count * sizeof *a->tested);
  if (a == NULL) {
    return NULL;
  }
  a->file = file;
  a->prefetcher = prefetcher;
  a->end = PM_MIN(end, pm_footer_rows(file->source.footer));
  a->tested_columns.tested = true;
  /* If `stored_filter` lacks some of the conditions, treat every column as one that is tested. */
  if (columns->filter == NULL || columns->stored_filter == NULL ||
      count_leaves(columns->filter) != count_leaves(columns->stored_filter) ||
      columns->read->tuning.no_late_materialization) {
    memset(a->tested, true, count);
  } else {
    pm_predicate_columns(columns->stored_filter, a->tested);
  }
  return a;
}

static void release_chunks(column_set *set, int64_t row) {
  size_t released = 0;
  for (; released < set->count && set->chunks[released].end <= row; released++) {
    pm_prefetch_release(&set->chunks[released].prefetch);
    set->bytes -= set->chunks[released].bytes;
  }
  set->count -= released;
  memmove(set->chunks, set->chunks + released, set->count * sizeof *set->chunks);
}

void pm_read_ahead_free(pm_read_ahead *ahead) {
  if (ahead != NULL) {
    release_chunks(&ahead->tested_columns, INT64_MAX);
    release_chunks(&ahead->other_columns, INT64_MAX);
    pm_ranges_release(&ahead->rows);
    pm_buffer_release(&ahead->spans);
    free(ahead);
  }
}

/* Moves `planned` on to the next wanted row. Returns false if there is none before `limit`. */
static bool find_rows(const pm_read_ahead *a, column_set *set, int64_t limit) {
  const pm_ranges *wanted = &a->file->rows;
  while (set->range < pm_ranges_count(wanted) &&
         pm_ranges_at(wanted, set->range).end <= set->planned) {
    set->range++;
  }
  if (set->range == pm_ranges_count(wanted)) {
    return false;
  }
  set->planned = PM_MAX(set->planned, pm_ranges_at(wanted, set->range).start);
  while (set->planned < limit &&
         a->file->source.footer->group_starts[set->group + 1] <= set->planned) {
    set->group++;
  }
  return set->planned < limit;
}

/* Lists the byte ranges of the wanted rows from `planned` up to `end`. Returns their size. */
static uint64_t locate(pm_read_ahead *a, const column_set *set, int64_t end) {
  const pm_source *source = &a->file->source;
  const pm_ranges *wanted = &a->file->rows;
  a->rows.buffer.size = a->spans.size = 0;
  int64_t reached = set->planned;
  for (size_t i = set->range; i < pm_ranges_count(wanted) && pm_ranges_at(wanted, i).start < end;
       i++) {
    const pm_range range = pm_ranges_at(wanted, i);
    const int64_t start = range.start < reached + PM_SMALL_GAP ? reached : range.start;
    reached = PM_MIN(range.end, end);
    pm_ranges_add(&a->rows, start, reached);
  }
  for (size_t i = 0; i < source->columns->field_count; i++) {
    if (a->tested[i] == set->tested) {
      source->footer->format->locate(&a->spans, source, set->group, i, &a->rows);
    }
  }
  return pm_spans_tidy(&a->spans, source->file);
}

/* Prefetches about pm_prefetcher_stride bytes, from one row group. They cover the rows at least up
 * to `least`, and at most up to `limit`. */
static void add_chunk(pm_read_ahead *a, column_set *set, int64_t least, int64_t limit) {
  int64_t end = PM_MIN(limit, a->file->source.footer->group_starts[set->group + 1]);
  uint64_t bytes = locate(a, set, end);
  const uint64_t room = pm_prefetcher_room(a->prefetcher);
  const uint64_t stride =
      PM_MIN(pm_prefetcher_stride(a->prefetcher), PM_MAX(room / 4, (uint64_t)SMALLEST_CHUNK));
  const int64_t rows =
      (int64_t)((double)(end - set->planned) * (double)stride / (double)(bytes + 1));
  const int64_t sooner = PM_MAX(least, set->planned + PM_MAX(rows, (int64_t)a->file->batch_rows));
  if (bytes > stride + stride / 4 && sooner < end) {
    const uint64_t fewer = locate(a, set, sooner);
    /* If fewer rows need as many bytes, the row group cannot be fetched in parts: cover it all. */
    end = fewer < bytes ? sooner : end;
    bytes = fewer;
  }
  chunk *added = &set->chunks[set->count++];
  *added = (chunk){.end = end, .bytes = bytes};
  const uint64_t needed_now = set->planned < least ? a->prefetcher->limits.memory / 4 : 0;
  pm_prefetch_keep(a->file->source.file, a->file->source.keep_pages);
  pm_prefetch_add(&added->prefetch, a->file->source.file, &a->spans, PM_MAX(room, needed_now));
  set->bytes += bytes;
  set->planned = end;
}

/* Prefetches `rows` and, if there is room, later rows up to `limit`. */
static void cover(pm_read_ahead *a, column_set *set, pm_range rows, int64_t limit) {
  set->planned = PM_MAX(set->planned, rows.start);
  /* Add the new chunk before releasing old ones, since they may share a page. */
  if (set->count < MOST_CHUNKS && find_rows(a, set, rows.end)) {
    add_chunk(a, set, rows.end, limit);
  }
  release_chunks(set, rows.start);
  const uint64_t stride = pm_prefetcher_stride(a->prefetcher);
  /* Fetch less at first, since many reads end with their first batch. */
  const uint64_t enough = a->windows > 1 ? stride + stride / 2 : stride / 2;
  while (set->count + 1 < MOST_CHUNKS && set->bytes < enough &&
         pm_prefetcher_room(a->prefetcher) >= stride && find_rows(a, set, limit)) {
    add_chunk(a, set, 0, limit);
  }
}

static bool is_dense(const pm_read_ahead *a) {
  return __builtin_popcount(a->hits) >= DENSE_HITS;
}

void pm_read_ahead_test(pm_read_ahead *ahead, pm_range rows) {
  ahead->windows++;
  ahead->hits <<= 1;
  cover(ahead, &ahead->tested_columns, rows, ahead->end);
  /* Keep the last chunk, since it may share pages with the next one. */
  if (ahead->other_columns.count > 1) {
    release_chunks(
        &ahead->other_columns,
        PM_MIN(rows.start, ahead->other_columns.chunks[ahead->other_columns.count - 2].end));
  }
}

void pm_read_ahead_passed(pm_read_ahead *ahead, pm_range rows) {
  ahead->hits |= 1;
  cover(ahead, &ahead->other_columns, rows, is_dense(ahead) ? ahead->end : rows.end);
}
