#include "engine/read/file/file_stream.h"

#include "engine/data/vector/flat_size.h"
#include "engine/read/file/parallel_columns.h"
#include "engine/read/file/read_ahead.h"
#include "engine/read/file/warm_stream.h"
#include "engine/read/file/window_size.h"

/* A search of sorted rows goes in short steps, since it stops as soon as it has passed the key. */
enum { SORTED_WINDOW_ROWS = 1024 };

typedef struct file_stream {
  pm_stream stream;
  const pm_read *read;
  pm_run waiting;             /* The files after the current one. */
  const pm_live_file *origin; /* The file that gave the last batch. */
  pm_window_reader rows;      /* Has the current file and row group. */
  pm_range part;              /* The rows of the current file that are still to be read. */
  size_t range;               /* The first range of `file->rows` that may overlap `part`. */
  pm_read_ahead *ahead;       /* NULL unless the file is remote. */
  pm_window_size size;
  bool gave_last_row; /* Whether the last row of the last window passed the filter. */
  bool gave_rows;     /* Whether any row of the current file has passed the filter. */
  /* The window to which the filter has been applied, but whose other columns are yet to be decoded.
   * Its count is 0 if there is none. */
  pm_window tested;
  pm_size_limit limit; /* For `tested`. */
  /* As given to pm_file_stream_expect_order. `highest` is NULL if it was not called. */
  size_t sorted_position;
  const pm_value *highest;
} file_stream;

static void close_group(file_stream *s) {
  if (s->rows.reader != NULL) {
    s->rows.file->source.footer->format->close_group(s->rows.reader);
    s->rows.reader = NULL;
  }
}

static void use_file(file_stream *s, const pm_open_file *file, pm_range part) {
  close_group(s);
  pm_read_ahead_free(s->ahead);
  s->ahead = file != NULL ? pm_read_ahead_new(file, part.end) : NULL;
  pm_release(s->rows.file);
  s->rows.file = file;
  s->origin = file != NULL ? file->origin : s->origin;
  s->part = part;
  s->range = s->rows.group = 0;
  s->gave_rows = false;
}

/* Opens the row group that holds `row`, and lowers `*end` to the end of that group. */
static paimon_status enter_group(file_stream *s, int64_t row, int64_t *end, paimon_error *err) {
  const pm_footer *footer = s->rows.file->source.footer;
  if (footer == NULL) {
    return PAIMON_OK;
  }
  for (; footer->group_starts[s->rows.group + 1] <= row; s->rows.group++) {
    close_group(s);
  }
  *end = PM_MIN(*end, footer->group_starts[s->rows.group + 1]);
  return s->rows.reader != NULL ? PAIMON_OK
                                : footer->format->open_group(&s->rows.reader, &s->rows.file->source,
                                                             s->rows.group, err);
}

/* Chooses the next rows to decode. The window's count is 0 at the end of the file. */
static paimon_status next_window(pm_window *window, file_stream *s, paimon_error *err) {
  const pm_ranges *rows = &s->rows.file->rows;
  *window = (pm_window){0};
  while (s->range < pm_ranges_count(rows) && pm_ranges_at(rows, s->range).end <= s->part.start) {
    s->range++;
  }
  if (s->range == pm_ranges_count(rows)) {
    return PAIMON_OK;
  }
  const int64_t start = PM_MAX(pm_ranges_at(rows, s->range).start, s->part.start);
  size_t most = pm_window_size_rows(&s->size, s->rows.file->batch_rows);
  if (s->rows.file->source.stops_early) {
    most = PM_MIN(most, (size_t)SORTED_WINDOW_ROWS);
  }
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

static pm_range picked_rows(const pm_window *window) {
  return window->picks == NULL
             ? (pm_range){window->start, window->start + (int64_t)window->count}
             : (pm_range){window->start + window->picks[0],
                          window->start + window->picks[window->pick_count - 1] + 1};
}

/* Moves `s->tested` to the next window, and applies the filter to it. */
static paimon_status test_window(file_stream *s, paimon_error *err) {
  pm_window *window = &s->tested;
  s->limit = (pm_size_limit){.bytes = PM_MOST_COLUMN_BYTES};
  PM_TRY(next_window(window, s, err));
  if (window->count == 0) {
    return PAIMON_OK;
  }
  window->limit = window->count > 1 ? &s->limit : NULL;
  if (s->ahead != NULL) {
    pm_read_ahead_test(s->ahead, picked_rows(window));
  }
  return pm_window_reader_filter(window, &s->rows, err);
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

/* Makes a batch of the rows of `s->tested` that have passed. */
static paimon_status read_passed(paimon_vector **batch, file_stream *s, pm_pool *pool,
                                 paimon_error *err) {
  const pm_window *window = &s->tested;
  const size_t count = pm_window_wanted(window);
  s->gave_last_row =
      count > 0 && (window->picks == NULL || window->picks[count - 1] == window->count - 1);
  if (s->ahead != NULL && count > 0) {
    pm_read_ahead_passed(s->ahead, picked_rows(window));
  }
  /* Later batches may need the pages that our reader has open, so only the first is shared out. */
  if (count > 0 && !s->gave_rows) {
    s->gave_rows = true;
    PM_TRY(pm_decode_in_parallel(&s->rows, window, pool, err));
  }
  PM_TRY(pm_batch_new(batch, count == 0 ? 0 : s->read->output_count, count, err));
  for (size_t i = 0; i < (*batch)->child_count; i++) {
    paimon_vector *column;
    PM_TRY(pm_window_reader_column(&column, &s->rows, i, window, err));
    (*batch)->children[i] = pm_retain(column);
  }
  return measure(s, *batch, window->limit, err);
}

/* Forgets `s->tested`. If its values were too large, the next window will start at the same row and
 * be shorter. */
static void end_window(file_stream *s) {
  if (s->limit.was_exceeded) {
    pm_window_size_shrink(&s->size, s->tested.count);
    close_group(s);
    s->part.start = s->tested.start;
    s->gave_last_row = true; /* The rows that are read again may have the key of the last one. */
  } else {
    pm_count(s->read->counters, PAIMON_ROWS_READ, (int64_t)s->tested.count);
  }
  pm_window_reader_clear(&s->rows);
  s->tested = (pm_window){0};
}

static paimon_status name_file(const file_stream *s, paimon_status status, paimon_error *err) {
  const pm_file *file = s->rows.file->source.file;
  return file == NULL ? status : pm_within(status, err, "data file '%s'", file->path);
}

/* Reads the next window. If its values are too large, gives an empty batch instead. */
static paimon_status read_batch(paimon_vector **out, file_stream *s, pm_pool *pool,
                                paimon_error *err) {
  paimon_status status = s->tested.count > 0 ? PAIMON_OK : test_window(s, err);
  if (status == PAIMON_OK && s->tested.count > 0) {
    status = read_passed(out, s, pool, err);
  }
  if (s->limit.was_exceeded) {
    pm_release(*out);
    status = pm_batch_new(out, 0, 0, err);
  }
  end_window(s);
  return name_file(s, pm_release_if_failed(out, status), err);
}

paimon_status pm_file_stream_open(pm_stream *stream, paimon_error *err) {
  file_stream *s = (file_stream *)stream;
  if (s->rows.file == NULL && s->waiting.count > 0) {
    pm_open_file *file;
    PM_TRY(pm_open_file_new(&file, s->read, s->waiting.files, err));
    const pm_footer *footer = file->source.footer;
    /* We trust the order of a file only if we know its writer. */
    file->source.stops_early = s->highest != NULL && footer != NULL && footer->writer_merges_keys;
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

void pm_file_stream_expect_order(pm_stream *stream, size_t position, const pm_value *highest) {
  file_stream *s = (file_stream *)stream;
  s->sorted_position = position;
  s->highest = highest;
}

/* Whether the file is sorted, and `s->tested` ends beyond the value that the filter asks for. */
static bool has_passed_key(const file_stream *s) {
  if (!s->rows.file->source.stops_early) {
    return false;
  }
  const paimon_vector *column = s->rows.whole[s->sorted_position];
  if (column == NULL) {
    return false;
  }
  const pm_value last = pm_vector_get(column, column->length - 1);
  return !last.null && pm_value_compare(column->layout, &last, s->highest) > 0;
}

/* Tests the next window, and keeps it in `s->tested` only if a row has passed. */
static paimon_status search_window(file_stream *s, paimon_error *err) {
  const paimon_status status = test_window(s, err);
  if (s->limit.was_exceeded) {
    end_window(s);
    return PAIMON_OK;
  }
  PM_TRY(name_file(s, status, err));
  if (s->tested.count > 0 && pm_window_wanted(&s->tested) > 0) {
    return PAIMON_OK;
  }
  const bool has_ended = s->tested.count == 0 || has_passed_key(s);
  end_window(s);
  if (has_ended) {
    use_file(s, NULL, (pm_range){0, 0});
  }
  return PAIMON_OK;
}

paimon_status pm_file_stream_search(pm_search_result *out, pm_stream *stream, paimon_error *err) {
  enum { MOST_WINDOWS = 32 };
  file_stream *s = (file_stream *)stream;
  *out = PM_SEARCH_UNFINISHED;
  PM_TRY(pm_file_stream_open(stream, err));
  for (size_t i = 0; s->rows.file != NULL && s->tested.count == 0 && i < MOST_WINDOWS; i++) {
    PM_TRY(search_window(s, err));
  }
  if (s->tested.count > 0) {
    *out = PM_SEARCH_FOUND;
  } else if (s->rows.file == NULL && s->waiting.count == 0) {
    *out = PM_SEARCH_ENDED;
  }
  return PAIMON_OK;
}

paimon_status pm_file_stream_search_cost(size_t *out, pm_stream *stream, size_t position,
                                         paimon_error *err) {
  file_stream *s = (file_stream *)stream;
  *out = 0;
  PM_TRY(pm_file_stream_open(stream, err));
  if (s->rows.file == NULL || !pm_is_first_lookup(s->rows.file, PM_SEARCHING_KEYS)) {
    return PAIMON_OK;
  }
  const pm_range part = s->part;
  pm_window window;
  PM_TRY(name_file(s, next_window(&window, s, err), err));
  s->part = part;
  *out = window.count > 0 ? pm_window_reader_cost(&s->rows, position, window.start) : 0;
  return PAIMON_OK;
}

paimon_status pm_file_stream_next(paimon_vector **out, pm_stream *stream, pm_pool *pool,
                                  paimon_error *err) {
  file_stream *s = (file_stream *)stream;
  *out = NULL;
  PM_TRY(pm_file_stream_open(stream, err));
  if (s->rows.file != NULL) {
    PM_TRY(read_batch(out, s, pool, err));
  }
  /* Close a file with its last batch, so that a merge of many small files keeps few open. */
  if (*out == NULL ||
      s->part.start >=
          pm_ranges_at(&s->rows.file->rows, pm_ranges_count(&s->rows.file->rows) - 1).end) {
    use_file(s, NULL, (pm_range){0, 0});
  }
  return *out == NULL && s->waiting.count > 0 ? pm_batch_new(out, 0, 0, err) : PAIMON_OK;
}

static paimon_status file_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  return pm_file_stream_next(out, stream, NULL, err);
}

static void file_free(pm_stream *stream) {
  file_stream *s = (file_stream *)stream;
  use_file(s, NULL, (pm_range){0, 0});
  pm_window_reader_release(&s->rows);
  free(s);
}

paimon_status pm_cold_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                 paimon_error *err) {
  file_stream *s = calloc(1, sizeof *s + 2 * read->slot_count * sizeof *s->rows.whole);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  s->stream = (pm_stream){file_next, file_free};
  s->read = read;
  s->waiting = run;
  s->rows.slot_count = read->slot_count;
  s->rows.whole = (paimon_vector **)(s + 1);
  s->rows.picked = s->rows.whole + read->slot_count;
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
  return stream->next != file_next || (s->rows.file != NULL && s->gave_last_row);
}
