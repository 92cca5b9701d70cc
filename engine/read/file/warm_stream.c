#include "engine/read/file/warm_stream.h"

#include "engine/read/file/file_stream.h"

/* Warming up reads on through at most this many batches in which no row passes the filter. They
 * span more than a page, so a lookup by key reaches its row in the background. */
enum { MOST_WINDOWS = 16 };

/* The stream of one file. Only `task` may use the stream until the task has finished. */
typedef struct warming {
  pm_task task;
  const pm_read *read;
  pm_stream *stream;
  paimon_vector *batch; /* The first batch, if the task has decoded it. */
} warming;

typedef struct warm_stream {
  pm_stream stream;
  const pm_read *read;
  warming *current;
  warming *following;
  pm_run rest;
  size_t steps;
} warm_stream;

bool pm_warms_up(const pm_prefetcher *prefetcher, const pm_read_tuning *tuning) {
  return prefetcher != NULL && prefetcher->limits.threads > 0 && tuning->warm_up != PM_WARM_NONE &&
         !tuning->no_read_ahead;
}

static paimon_status warm_up(pm_task *task, paimon_error *err) {
  warming *w = (warming *)task;
  const pm_read_tuning *tuning = &w->read->tuning;
  PM_TRY(pm_file_stream_open(w->stream, err));
  /* Keep half of the prefetch memory for the files that are being read now. */
  if (pm_prefetcher_room(w->read->prefetcher) < w->read->prefetcher->limits.memory / 2) {
    return PAIMON_OK;
  }
  if (tuning->warm_up == PM_WARM_RAW || tuning->no_prefetch || tuning->prefetch_batches > 0) {
    pm_file_stream_announce(w->stream);
    return PAIMON_OK;
  }
  for (size_t i = 0; i < MOST_WINDOWS && (i == 0 || (w->batch != NULL && w->batch->length == 0));
       i++) {
    pm_release(w->batch);
    w->batch = NULL;
    PM_TRY(w->stream->next(&w->batch, w->stream, err));
  }
  return PAIMON_OK;
}

/* Takes over `stream`. */
static paimon_status start(warming **out, const pm_read *read, pm_stream *stream,
                           paimon_error *err) {
  warming *w = *out = calloc(1, sizeof *w);
  if (w == NULL) {
    pm_stream_free(stream);
    return pm_no_memory(err);
  }
  w->task.run = warm_up;
  w->task.kind = PM_TASK_BLOCKING;
  w->task.starts_tasks = true;
  w->read = read;
  w->stream = stream;
  pm_task_start(read->prefetcher->pool, &w->task);
  return PAIMON_OK;
}

static void warming_free(warming *w) {
  if (w != NULL) {
    pm_task_cancel(w->read->prefetcher->pool, &w->task);
    pm_release(w->batch);
    pm_stream_free(w->stream);
    free(w);
  }
}

static paimon_status start_following(warm_stream *s, paimon_error *err) {
  if (s->following != NULL || s->rest.count == 0) {
    return PAIMON_OK;
  }
  pm_stream *stream;
  PM_TRY(pm_cold_stream_new(&stream, s->read, (pm_run){s->rest.files, 1}, err));
  s->rest = (pm_run){s->rest.files + 1, s->rest.count - 1};
  return start(&s->following, s->read, stream, err);
}

static paimon_status warm_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  warm_stream *s = (warm_stream *)stream;
  warming *w = s->current;
  *out = NULL;
  /* Do not open the next file in the first step, since many reads end with their first batch. */
  if (s->steps++ > 0) {
    PM_TRY(start_following(s, err));
  }
  PM_TRY(pm_task_finish(s->read->prefetcher->pool, &w->task, err));
  if (w->batch != NULL) {
    *out = w->batch;
    w->batch = NULL;
    return PAIMON_OK;
  }
  PM_TRY(w->stream->next(out, w->stream, err));
  if (*out != NULL || (s->following == NULL && s->rest.count == 0)) {
    return PAIMON_OK;
  }
  PM_TRY(start_following(s, err));
  warming_free(w);
  s->current = s->following;
  s->following = NULL;
  return pm_batch_new(out, 0, 0, err);
}

static void warm_free(pm_stream *stream) {
  warm_stream *s = (warm_stream *)stream;
  warming_free(s->following);
  warming_free(s->current);
  free(s);
}

paimon_status pm_warm_stream_new(pm_stream **out, const pm_read *read, pm_stream *first,
                                 pm_run rest, paimon_error *err) {
  warm_stream *s = calloc(1, sizeof *s);
  *out = (pm_stream *)s;
  if (s == NULL) {
    pm_stream_free(first);
    return pm_no_memory(err);
  }
  *s = (warm_stream){.stream = {warm_next, warm_free}, .read = read, .rest = rest};
  return pm_stream_opened(out, start(&s->current, read, first, err));
}

const pm_stream *pm_warm_stream_inner(const pm_stream *stream) {
  return stream->next == warm_next ? ((const warm_stream *)stream)->current->stream : stream;
}
