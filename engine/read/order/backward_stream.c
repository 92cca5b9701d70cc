/* Files can only be decoded forwards. So a file is read in stretches of rows, starting with the
 * last, and each stretch is reversed. The page at the border of two stretches is decoded twice, so
 * each stretch is longer than the one before, up to a limit. */
#include "engine/read/order/backward_stream.h"

#include "engine/data/vector/flat_size.h"
#include "engine/read/file/window_size.h"

enum {
  LONGEST_STRETCH = 8, /* In batches. */
  /* A stretch of several rows is started again, shorter, once its values take more than this. */
  MOST_STRETCH_BYTES = 32 << 20,
};

typedef struct backward_stream {
  pm_stream stream;
  const pm_read *read;
  pm_run unread; /* The files before the current one. */
  pm_range part;
  pm_open_file *file;
  int64_t end; /* The file's rows from here on have been read. */
  size_t stretch_batches;
  size_t stretch_rows;
  size_t stretch_bytes; /* Those of the strings and lists that it has given so far. */
  pm_window_size size;  /* Limits the rows of a stretch to LONGEST_STRETCH such windows. */
  pm_stream *stretch;   /* NULL once all its batches are in `held`. */
  pm_buffer held;       /* Of `paimon_vector *`. */
  pm_buffer rows;
} backward_stream;

/* Starts reading the last unread stretch of the file. If none is left, closes the file. */
static paimon_status start_stretch(backward_stream *s, paimon_error *err) {
  const pm_ranges *rows = &s->file->rows;
  size_t count = pm_ranges_count(rows);
  while (count > 0 && pm_ranges_at(rows, count - 1).start >= s->end) {
    count--;
  }
  const int64_t end = count == 0 ? 0 : PM_MIN(s->end, pm_ranges_at(rows, count - 1).end);
  if (end <= s->part.start) {
    pm_release(s->file);
    s->file = NULL;
    return PAIMON_OK;
  }
  s->stretch_batches = PM_MIN(2 * s->stretch_batches + 1, (size_t)LONGEST_STRETCH);
  const size_t batch_rows = pm_window_size_rows(&s->size, s->file->batch_rows);
  s->end = PM_MAX(end - (int64_t)(s->stretch_batches * batch_rows), s->part.start);
  s->stretch_rows = (size_t)(end - s->end);
  s->stretch_bytes = 0;
  return pm_file_stream_new(&s->stretch, s->file, (pm_range){s->end, end}, err);
}

static paimon_vector *take_last(backward_stream *s) {
  s->held.size -= sizeof(paimon_vector *);
  return PM_ITEMS(s->held, paimon_vector *)[PM_ITEM_COUNT(s->held, paimon_vector *)];
}

static void drop_stretch(backward_stream *s) {
  while (s->held.size > 0) {
    pm_release(take_last(s));
  }
  pm_stream_free(s->stretch);
  s->stretch = NULL;
}

static paimon_status read_on(backward_stream *s, paimon_error *err) {
  paimon_vector *batch;
  if (!pm_buffer_reserve(&s->held, sizeof batch)) {
    return pm_no_memory(err);
  }
  PM_TRY(s->stretch->next(&batch, s->stretch, err));
  if (batch == NULL) {
    pm_stream_free(s->stretch);
    s->stretch = NULL;
    pm_window_size_learn(&s->size, s->stretch_rows, s->stretch_bytes);
  } else if (batch->length == 0) {
    pm_release(batch);
  } else {
    pm_buffer_append(&s->held, &batch, sizeof batch);
    s->stretch_bytes += pm_vector_flat_size(batch);
  }
  if (s->stretch_bytes > MOST_STRETCH_BYTES && s->stretch_rows > 1) {
    drop_stretch(s);
    s->end += (int64_t)s->stretch_rows;
    s->stretch_batches = 0;
    pm_window_size_shrink(&s->size, s->stretch_rows);
  }
  return PAIMON_OK;
}

static paimon_status reverse(paimon_vector **out, backward_stream *s, const paimon_vector *batch,
                             paimon_error *err) {
  if (!pm_buffer_reserve(&s->rows, batch->length * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  uint32_t *rows = PM_ITEMS(s->rows, uint32_t);
  for (size_t i = 0; i < batch->length; i++) {
    rows[i] = (uint32_t)(batch->length - 1 - i);
  }
  return pm_vector_take(out, batch, rows, batch->length, err);
}

static paimon_status backward_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  backward_stream *s = (backward_stream *)stream;
  *out = NULL;
  if (s->stretch == NULL && s->held.size == 0) {
    if (s->file == NULL && s->unread.count == 0) {
      return PAIMON_OK;
    }
    if (s->file == NULL) {
      s->end = s->part.end;
      PM_TRY(pm_open_file_new(&s->file, s->read, &s->unread.files[--s->unread.count], err));
    }
    PM_TRY(start_stretch(s, err));
  }
  if (s->stretch != NULL) {
    PM_TRY(read_on(s, err));
  }
  if (s->stretch != NULL || s->held.size == 0) {
    return pm_batch_new(out, 0, 0, err);
  }
  if (s->end <= s->part.start) {
    pm_release(s->file); /* Close it as early as possible: a merge may have many small runs. */
    s->file = NULL;
  }
  paimon_vector *batch = take_last(s);
  const paimon_status status = reverse(out, s, batch, err);
  pm_release(batch);
  return status;
}

static void backward_free(pm_stream *stream) {
  backward_stream *s = (backward_stream *)stream;
  drop_stretch(s);
  pm_release(s->file);
  pm_buffer_release(&s->held);
  pm_buffer_release(&s->rows);
  free(s);
}

paimon_status pm_backward_stream_new(pm_stream **out, const pm_read *read, pm_run run,
                                     pm_range part, paimon_error *err) {
  backward_stream *s = malloc(sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  *s = (backward_stream){.stream = {.next = backward_next, .free = backward_free},
                         .read = read,
                         .unread = run,
                         .part = part};
  return PAIMON_OK;
}

const pm_live_file *pm_backward_stream_origin(const pm_stream *stream) {
  const backward_stream *s = (const backward_stream *)stream;
  return &s->unread.files[s->unread.count];
}
