#include "engine/read/file/read_ahead.h"

enum {
  MOST_STEPS = 32,
  SMALLEST_STEP = 64 << 10,
  /* A page holds several windows, so this many hits among the last 32 need most pages. */
  DENSE_HITS = 4,
  DEFAULT_RANGE = 4 << 20,
  DEFAULT_GAP = 16 << 10,
};

/* The bytes of some rows of one group. */
typedef struct step {
  pm_prefetch claim;
  int64_t end;
  uint64_t bytes;
} step;

/* Columns that are fetched together. */
typedef struct lane {
  bool tested;
  step steps[MOST_STEPS];
  size_t count;
  uint64_t bytes;
  int64_t planned; /* The rows before this one have been claimed or passed. */
  size_t group;    /* The first group and range that may reach that row. */
  size_t range;
} lane;

struct pm_read_ahead {
  const pm_open_file *file;
  pm_prefetcher *prefetcher;
  int64_t end;
  size_t windows;
  uint32_t hits; /* A bit for each of the last windows: whether a row passed. */
  lane early;
  lane late;
  pm_ranges rows;
  pm_buffer spans;
  bool tested[]; /* For each stored column. */
};

pm_fetch_limits pm_read_limits(const paimon_context *context, const pm_read_tuning *tuning) {
  return (pm_fetch_limits){
      .threads = pm_context_requests(context),
      .memory = tuning->buffer_size > 0 ? tuning->buffer_size : (uint64_t)context->memory / 2,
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
  a->early.tested = true;
  /* Which stored columns a leaf tests is known only if the format gets that leaf too. */
  if (columns->filter == NULL || columns->stored_filter == NULL ||
      count_leaves(columns->filter) != count_leaves(columns->stored_filter) ||
      columns->read->tuning.no_late_materialization) {
    memset(a->tested, true, count);
  } else {
    pm_predicate_columns(columns->stored_filter, a->tested);
  }
  return a;
}

/* Releases the steps that end by `row`. */
static void pass(lane *l, int64_t row) {
  size_t passed = 0;
  for (; passed < l->count && l->steps[passed].end <= row; passed++) {
    pm_prefetch_release(&l->steps[passed].claim);
    l->bytes -= l->steps[passed].bytes;
  }
  l->count -= passed;
  memmove(l->steps, l->steps + passed, l->count * sizeof *l->steps);
}

void pm_read_ahead_free(pm_read_ahead *ahead) {
  if (ahead != NULL) {
    pass(&ahead->early, INT64_MAX);
    pass(&ahead->late, INT64_MAX);
    pm_ranges_release(&ahead->rows);
    pm_buffer_release(&ahead->spans);
    free(ahead);
  }
}

/* Moves the lane on to a wanted row; false if there is none before `limit`. */
static bool find_rows(const pm_read_ahead *a, lane *l, int64_t limit) {
  const pm_ranges *wanted = &a->file->rows;
  while (l->range < pm_ranges_count(wanted) && pm_ranges_at(wanted, l->range).end <= l->planned) {
    l->range++;
  }
  if (l->range == pm_ranges_count(wanted)) {
    return false;
  }
  l->planned = PM_MAX(l->planned, pm_ranges_at(wanted, l->range).start);
  while (l->planned < limit && a->file->source.footer->group_starts[l->group + 1] <= l->planned) {
    l->group++;
  }
  return l->planned < limit;
}

/* Lists the spans of the lane's wanted rows up to `end`, and returns their size. */
static uint64_t locate(pm_read_ahead *a, const lane *l, int64_t end) {
  const pm_source *source = &a->file->source;
  const pm_ranges *wanted = &a->file->rows;
  a->rows.buffer.size = a->spans.size = 0;
  int64_t reached = l->planned;
  for (size_t i = l->range; i < pm_ranges_count(wanted) && pm_ranges_at(wanted, i).start < end;
       i++) {
    const pm_range range = pm_ranges_at(wanted, i);
    const int64_t start = range.start < reached + PM_SMALL_GAP ? reached : range.start;
    reached = PM_MIN(range.end, end);
    pm_ranges_add(&a->rows, start, reached);
  }
  for (size_t i = 0; i < source->columns->field_count; i++) {
    if (a->tested[i] == l->tested) {
      source->footer->format->locate(&a->spans, source, l->group, i, &a->rows);
    }
  }
  return pm_spans_tidy(&a->spans, source->file);
}

/* Claims about a stride, of one group and before `limit`, but at least up to `least`. */
static void add_step(pm_read_ahead *a, lane *l, int64_t least, int64_t limit) {
  int64_t end = PM_MIN(limit, a->file->source.footer->group_starts[l->group + 1]);
  uint64_t bytes = locate(a, l, end);
  const uint64_t room = pm_prefetcher_room(a->prefetcher);
  const uint64_t stride =
      PM_MIN(pm_prefetcher_stride(a->prefetcher), PM_MAX(room / 4, (uint64_t)SMALLEST_STEP));
  const int64_t rows = (int64_t)((double)(end - l->planned) * (double)stride / (double)(bytes + 1));
  const int64_t sooner = PM_MAX(least, l->planned + PM_MAX(rows, (int64_t)a->file->batch_rows));
  if (bytes > stride + stride / 4 && sooner < end) {
    const uint64_t fewer = locate(a, l, sooner);
    /* Where a group cannot be read in parts, one claim has to last for all of it. */
    end = fewer < bytes ? sooner : end;
    bytes = fewer;
  }
  step *added = &l->steps[l->count++];
  *added = (step){.end = end, .bytes = bytes};
  const uint64_t needed_now = l->planned < least ? a->prefetcher->limits.memory / 4 : 0;
  pm_prefetch_keep(a->file->source.file, a->file->source.keep_pages);
  pm_prefetch_add(&added->claim, a->file->source.file, &a->spans, PM_MAX(room, needed_now));
  l->bytes += bytes;
  l->planned = end;
}

/* Claims `rows`, and more up to `limit`. */
static void cover(pm_read_ahead *a, lane *l, pm_range rows, int64_t limit) {
  l->planned = PM_MAX(l->planned, rows.start);
  /* The new claim comes first: it may share a page with the one before. */
  if (l->count < MOST_STEPS && find_rows(a, l, rows.end)) {
    add_step(a, l, rows.end, limit);
  }
  pass(l, rows.start);
  const uint64_t stride = pm_prefetcher_stride(a->prefetcher);
  /* Many a read ends with its first batch. */
  const uint64_t enough = a->windows > 1 ? stride + stride / 2 : stride / 2;
  while (l->count + 1 < MOST_STEPS && l->bytes < enough &&
         pm_prefetcher_room(a->prefetcher) >= stride && find_rows(a, l, limit)) {
    add_step(a, l, 0, limit);
  }
}

static bool is_dense(const pm_read_ahead *a) {
  return __builtin_popcount(a->hits) >= DENSE_HITS;
}

void pm_read_ahead_test(pm_read_ahead *ahead, pm_range rows) {
  ahead->windows++;
  ahead->hits <<= 1;
  cover(ahead, &ahead->early, rows, ahead->end);
  /* The last step stays, for the pages that it shares with the next. */
  if (ahead->late.count > 1) {
    pass(&ahead->late, PM_MIN(rows.start, ahead->late.steps[ahead->late.count - 2].end));
  }
}

void pm_read_ahead_passed(pm_read_ahead *ahead, pm_range rows) {
  ahead->hits |= 1;
  cover(ahead, &ahead->late, rows, is_dense(ahead) ? ahead->end : rows.end);
}
