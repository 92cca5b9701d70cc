#include "engine/read/file/file_stream.h"

#include "engine/data/kernels/kernels.h"
#include "engine/data/vector/flat_size.h"
#include "engine/read/file/read_ahead.h"
#include "engine/read/file/warm_stream.h"
#include "engine/read/file/window_size.h"

enum { PICK_PADDING = 8 }; /* Listing the rows of a mask may write this many more. */

typedef struct file_stream {
  pm_stream stream;
  const pm_read *read;
  pm_run waiting;             /* The files after the current one. */
  const pm_live_file *origin; /* The file that gave the last batch. */
  const pm_open_file *file;
  pm_range part; /* The rows of the current file that are still to be read. */
  size_t range;  /* The first range of `file->rows` that may overlap `part`. */
  size_t group;
  pm_group_reader *reader; /* The reader of `group`, or NULL. */
  pm_read_ahead *ahead;    /* NULL unless the file is remote. */
  paimon_vector **columns; /* For each slot: its vector of a whole window, or NULL. */
  paimon_vector **picked;  /* The same, but with only the rows that have passed so far. */
  pm_window_size size;
  pm_buffer picks;
  pm_buffer mask;
  bool gave_last_row; /* Whether the last row of the last window passed the filter. */
} file_stream;

static void close_group(file_stream *s) {
  if (s->reader != NULL) {
    s->file->source.footer->format->close_group(s->reader);
    s->reader = NULL;
  }
}

static void use_file(file_stream *s, const pm_open_file *file, pm_range part) {
  close_group(s);
  pm_read_ahead_free(s->ahead);
  s->ahead = file != NULL ? pm_read_ahead_new(file, part.end) : NULL;
  pm_release(s->file);
  s->file = file;
  s->origin = file != NULL ? file->origin : s->origin;
  s->part = part;
  s->range = s->group = 0;
}

/* Opens the row group that holds `row`, and lowers `*end` to the end of that group. */
static paimon_status enter_group(file_stream *s, int64_t row, int64_t *end, paimon_error *err) {
  const pm_footer *footer = s->file->source.footer;
  if (footer == NULL) {
    return PAIMON_OK;
  }
  for (; footer->group_starts[s->group + 1] <= row; s->group++) {
    close_group(s);
  }
  *end = PM_MIN(*end, footer->group_starts[s->group + 1]);
  return s->reader != NULL
             ? PAIMON_OK
             : footer->format->open_group(&s->reader, &s->file->source, s->group, err);
}

/* Chooses the next rows to decode. The window's count is 0 at the end of the file. */
static paimon_status next_window(pm_window *window, file_stream *s, paimon_error *err) {
  const pm_ranges *rows = &s->file->rows;
  *window = (pm_window){0};
  while (s->range < pm_ranges_count(rows) && pm_ranges_at(rows, s->range).end <= s->part.start) {
    s->range++;
  }
  if (s->range == pm_ranges_count(rows)) {
    return PAIMON_OK;
  }
  const int64_t start = PM_MAX(pm_ranges_at(rows, s->range).start, s->part.start);
  const size_t most = pm_window_size_rows(&s->size, s->file->batch_rows);
  int64_t limit = PM_MIN(s->part.end, start + (int64_t)most);
  if (start >= limit) {
    return PAIMON_OK;
  }
  PM_TRY(enter_group(s, start, &limit, err));
  int64_t end = pm_ranges_at(rows, s->range).end;
  for (size_t i = s->range + 1;
       i < pm_ranges_count(rows) && pm_ranges_at(rows, i).start < PM_MIN(limit, end + PM_SMALL_GAP);
       i++) {
    end = pm_ranges_at(rows, i).end;
  }
  s->part.start = PM_MIN(end, limit);
  *window = (pm_window){.start = start, .count = (size_t)(s->part.start - start)};
  return PAIMON_OK;
}

static paimon_status read_slot(paimon_vector **out, const file_stream *s, size_t position,
                               const pm_window *window, paimon_error *err) {
  const pm_footer *footer = s->file->source.footer;
  return pm_file_columns_read(out, &s->file->columns, footer != NULL ? footer->format : NULL,
                              s->reader, position, window, err);
}

/* Gives the slot's vector for the rows that `window` wants, and keeps it for later calls. */
static paimon_status need_slot(paimon_vector **out, file_stream *s, size_t position,
                               const pm_window *window, paimon_error *err) {
  paimon_vector *whole = s->columns[position];
  paimon_vector **kept = window->picks == NULL ? &s->columns[position] : &s->picked[position];
  if (*kept == NULL) {
    PM_TRY(whole != NULL ? pm_window_take(kept, whole, window, err)
                         : read_slot(kept, s, position, window, err));
  }
  *out = *kept;
  return PAIMON_OK;
}

/* Decodes the columns that `predicate` tests, unless they are decoded already. */
static paimon_status read_tested(file_stream *s, const pm_predicate *predicate,
                                 const pm_window *window, paimon_error *err) {
  if (predicate->node == PM_LEAF) {
    paimon_vector *column;
    return need_slot(&column, s, predicate->leaf.column, window, err);
  }
  for (size_t i = 0; i < predicate->child_count; i++) {
    PM_TRY(read_tested(s, predicate->children[i], window, err));
  }
  return PAIMON_OK;
}

/* Whether it is quicker to test a leaf on all `count` rows than to pick out the `alive` ones. */
static bool suits_whole_window(const pm_leaf *leaf, size_t alive, size_t count) {
  return alive * (leaf->test != NULL ? 3 : 8) > count;
}

/* Clears `alive` for the rows that have not `passed`, and returns how many are left. */
static size_t keep_passed(uint8_t *restrict alive, const uint8_t *restrict passed, size_t count) {
  uint32_t left = 0;
  for (size_t i = 0; i < count; i++) {
    left += alive[i] &= passed[i];
  }
  return left;
}

/* While many rows are `left`, applies the simple conditions at the start of the AND `*rest` to the
 * whole window, and removes them from it. Clears `alive` for the rows that fail. */
static paimon_status test_leaves(pm_predicate *rest, uint8_t *alive, size_t *left, file_stream *s,
                                 const pm_window *window, paimon_error *err) {
  uint8_t *passed = alive + window->count + PM_PADDING;
  for (; rest->child_count > 0 && rest->children[0]->node == PM_LEAF &&
         suits_whole_window(&rest->children[0]->leaf, *left, window->count);
       rest->children++, rest->child_count--) {
    const pm_leaf *leaf = &rest->children[0]->leaf;
    PM_TRY(read_tested(s, rest->children[0], window, err));
    pm_leaf_evaluate(passed, leaf, s->columns[leaf->column]);
    *left = keep_passed(alive, passed, window->count);
  }
  return PAIMON_OK;
}

/* Tests only the rows that `window` wants, and narrows it and `s->picked` to those that pass. */
static paimon_status test_picked(pm_window *window, file_stream *s, const pm_predicate *condition,
                                 paimon_error *err) {
  uint32_t *picks = PM_ITEMS(s->picks, uint32_t);
  uint32_t *passed = picks + window->count + PICK_PADDING;
  const size_t tested = pm_window_wanted(window);
  size_t count;
  PM_TRY(read_tested(s, condition, window, err));
  PM_TRY(pm_predicate_select(passed, &count, condition,
                             window->picks == NULL ? s->columns : s->picked, tested, err));
  if (count == tested) {
    return PAIMON_OK;
  }
  for (size_t i = 0; i < count; i++) {
    picks[i] = window->picks == NULL ? passed[i] : picks[passed[i]];
  }
  window->picks = picks;
  window->pick_count = count;
  for (size_t i = 0; count > 0 && i < s->read->slot_count; i++) {
    paimon_vector *before = s->picked[i];
    if (before != NULL) {
      s->picked[i] = NULL;
      const paimon_status status = pm_vector_take(&s->picked[i], before, passed, count, err);
      pm_release(before);
      PM_TRY(status);
    }
  }
  return PAIMON_OK;
}

/* Narrows a whole window to the rows that match and are not deleted, which may be none. Its `picks`
 * stay NULL if all rows do. */
static paimon_status pick_rows(pm_window *window, file_stream *s, paimon_error *err) {
  const pm_predicate *filter = s->file->columns.filter;
  uint32_t *picks = PM_ITEMS(s->picks, uint32_t);
  uint8_t *alive = s->mask.data;
  if (filter == NULL && s->file->deletions == NULL && s->file->only == NULL) {
    return PAIMON_OK;
  }
  memset(alive, 1, window->count);
  const bool any =
      pm_open_file_mask(s->file, alive, alive + window->count, window->start, window->count);
  size_t left = any ? window->count : 0;
  pm_predicate rest = {.node = PM_AND, .children = &filter, .child_count = filter != NULL};
  rest = filter != NULL && filter->node == PM_AND ? *filter : rest;
  PM_TRY(test_leaves(&rest, alive, &left, s, window, err));
  left = left == 0 ? 0 : pm_mask_select(picks, alive, window->count);
  if (left < window->count) {
    window->picks = picks;
    window->pick_count = left;
  }
  for (size_t i = 0; i < rest.child_count && pm_window_wanted(window) > 0; i++) {
    PM_TRY(test_picked(window, s, rest.children[i], err));
  }
  return PAIMON_OK;
}

static pm_range picked_rows(const pm_window *window) {
  return window->picks == NULL
             ? (pm_range){window->start, window->start + (int64_t)window->count}
             : (pm_range){window->start + window->picks[0],
                          window->start + window->picks[window->pick_count - 1] + 1};
}

static paimon_status read_window(paimon_vector **batch, file_stream *s, pm_window window,
                                 paimon_error *err) {
  if (!pm_buffer_reserve(&s->picks, 2 * (window.count + PICK_PADDING) * sizeof(uint32_t)) ||
      !pm_buffer_reserve(&s->mask, 2 * window.count + PM_PADDING)) {
    return pm_no_memory(err);
  }
  if (s->ahead != NULL) {
    pm_read_ahead_test(s->ahead, picked_rows(&window));
  }
  for (size_t i = 0; s->read->tuning.no_late_materialization && i < s->read->output_count; i++) {
    PM_TRY(read_slot(&s->columns[i], s, i, &window, err));
  }
  PM_TRY(pick_rows(&window, s, err));
  const size_t count = pm_window_wanted(&window);
  s->gave_last_row =
      count > 0 && (window.picks == NULL || window.picks[count - 1] == window.count - 1);
  if (s->ahead != NULL && count > 0) {
    pm_read_ahead_passed(s->ahead, picked_rows(&window));
  }
  PM_TRY(pm_batch_new(batch, count == 0 ? 0 : s->read->output_count, count, err));
  for (size_t i = 0; i < (*batch)->child_count; i++) {
    paimon_vector *column;
    PM_TRY(need_slot(&column, s, i, &window, err));
    (*batch)->children[i] = pm_retain(column);
  }
  return PAIMON_OK;
}

static paimon_status measure(file_stream *s, const paimon_vector *batch, pm_size_limit *limit,
                             paimon_error *err) {
  size_t bytes = 0;
  for (size_t i = 0; i < batch->child_count; i++) {
    const size_t size = pm_vector_flat_size(batch->children[i]);
    PM_TRY(pm_size_limit_check(limit, size, err));
    bytes += size;
  }
  pm_window_size_learn(&s->size, batch->length, bytes);
  return PAIMON_OK;
}

/* Reads the window. If its values are too large, gives an empty batch instead, and arranges for the
 * next window to start at the same row and be shorter. */
static paimon_status read_or_shrink(paimon_vector **batch, file_stream *s, pm_window window,
                                    paimon_error *err) {
  pm_size_limit limit = {.bytes = PM_MOST_COLUMN_BYTES};
  window.limit = window.count > 1 ? &limit : NULL;
  paimon_status status = read_window(batch, s, window, err);
  if (status == PAIMON_OK) {
    status = measure(s, *batch, window.limit, err);
  }
  if (!limit.was_exceeded) {
    pm_count(s->read->counters, PAIMON_ROWS_READ, (int64_t)window.count);
    return status;
  }
  pm_window_size_shrink(&s->size, window.count);
  close_group(s);
  s->part.start = window.start;
  s->gave_last_row = true; /* The rows that are read again may have the key of the last one. */
  pm_release(*batch);
  return pm_batch_new(batch, 0, 0, err);
}

static paimon_status read_batch(paimon_vector **out, file_stream *s, paimon_error *err) {
  pm_window window;
  paimon_status status = next_window(&window, s, err);
  if (status == PAIMON_OK && window.count > 0) {
    status = read_or_shrink(out, s, window, err);
  }
  for (size_t i = 0; i < s->read->slot_count; i++) {
    pm_release(s->columns[i]);
    pm_release(s->picked[i]);
    s->columns[i] = s->picked[i] = NULL;
  }
  status = pm_release_if_failed(out, status);
  const pm_file *file = s->file->source.file;
  return file == NULL ? status : pm_within(status, err, "data file '%s'", file->path);
}

paimon_status pm_file_stream_open(pm_stream *stream, paimon_error *err) {
  file_stream *s = (file_stream *)stream;
  if (s->file == NULL && s->waiting.count > 0) {
    pm_open_file *file;
    PM_TRY(pm_open_file_new(&file, s->read, s->waiting.files, err));
    s->waiting = (pm_run){s->waiting.files + 1, s->waiting.count - 1};
    use_file(s, file, (pm_range){0, INT64_MAX});
  }
  return PAIMON_OK;
}

void pm_file_stream_announce(pm_stream *stream) {
  file_stream *s = (file_stream *)stream;
  const pm_range part = s->part;
  pm_window window;
  paimon_error ignored; /* The error is reported when the first batch is read. */
  if (s->ahead != NULL && next_window(&window, s, &ignored) == PAIMON_OK && window.count > 0) {
    pm_read_ahead_test(s->ahead, picked_rows(&window));
  }
  s->part = part;
}

static paimon_status file_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  file_stream *s = (file_stream *)stream;
  *out = NULL;
  PM_TRY(pm_file_stream_open(stream, err));
  if (s->file != NULL) {
    PM_TRY(read_batch(out, s, err));
  }
  /* Close a file with its last batch, so that a merge of many small files keeps few open. */
  if (*out == NULL ||
      s->part.start >= pm_ranges_at(&s->file->rows, pm_ranges_count(&s->file->rows) - 1).end) {
    use_file(s, NULL, (pm_range){0, 0});
  }
  return *out == NULL && s->waiting.count > 0 ? pm_batch_new(out, 0, 0, err) : PAIMON_OK;
}

static void file_free(pm_stream *stream) {
  file_stream *s = (file_stream *)stream;
  use_file(s, NULL, (pm_range){0, 0});
  pm_buffer_release(&s->picks);
  pm_buffer_release(&s->mask);
  free(s);
}

paimon_status pm_cold_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                 paimon_error *err) {
  file_stream *s = calloc(1, sizeof *s + 2 * read->slot_count * sizeof *s->columns);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  s->stream = (pm_stream){file_next, file_free};
  s->read = read;
  s->waiting = run;
  s->columns = (paimon_vector **)(s + 1);
  s->picked = s->columns + read->slot_count;
  return PAIMON_OK;
}

paimon_status pm_run_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                paimon_error *err) {
  if (run.count == 0 || !pm_warms_up(read->prefetcher, &read->tuning)) {
    return pm_cold_stream_new(out, read, run, err);
  }
  PM_TRY(pm_cold_stream_new(out, read, (pm_run){run.files, 1}, err));
  return pm_warm_stream_new(out, read, *out, (pm_run){run.files + 1, run.count - 1}, err);
}

paimon_status pm_file_stream_new(pm_stream **out, const pm_open_file *file, pm_range part,
                                 paimon_error *err) {
  const pm_read *read = file->columns.read;
  PM_TRY(pm_cold_stream_new(out, read, (pm_run){0}, err));
  use_file((file_stream *)*out, pm_retain(file), part);
  return pm_warms_up(read->prefetcher, &read->tuning)
             ? pm_warm_stream_new(out, read, *out, (pm_run){0}, err)
             : PAIMON_OK;
}

const pm_live_file *pm_file_stream_origin(const pm_stream *stream) {
  stream = pm_warm_stream_inner(stream);
  return stream->next == file_next ? ((const file_stream *)stream)->origin : NULL;
}

bool pm_file_stream_may_go_on(const pm_stream *stream) {
  const file_stream *s = (const file_stream *)stream;
  return stream->next != file_next || (s->file != NULL && s->gave_last_row);
}
