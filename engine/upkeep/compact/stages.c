#include "engine/upkeep/compact/stages.h"

#include "engine/data/vector/flat_size.h"
#include "engine/read/file/file_stream.h"

/* A parcel is large enough to be worth waking a thread. A merge holds two decoded parcels for
 * each of its inputs, so those are smaller than the parcels to encode. */
enum { DECODED_BYTES = 512 << 10, ENCODED_BYTES = 2 << 20, MOST_ITEMS = 32 };

typedef struct item {
  paimon_vector *batch;
  const pm_live_file *origin; /* For a decoded batch. */
  pm_data_writer *writer;     /* For one that is to be encoded. */
} item;

static size_t item_count(const pm_parcel *parcel) {
  return PM_ITEM_COUNT(parcel->items, item);
}

static bool is_full(const pm_parcel *parcel, size_t bytes) {
  return parcel->bytes >= bytes || item_count(parcel) >= MOST_ITEMS;
}

/* Takes over the item's batch, even on failure. */
static paimon_status parcel_add(pm_parcel *parcel, item added, paimon_error *err) {
  if (!pm_buffer_reserve(&parcel->items, sizeof added)) {
    pm_release(added.batch);
    return pm_no_memory(err);
  }
  pm_buffer_append(&parcel->items, &added, sizeof added);
  parcel->bytes += PM_MAX(pm_vector_size(added.batch), pm_vector_flat_size(added.batch));
  return PAIMON_OK;
}

static void parcel_release(pm_parcel *parcel) {
  for (size_t i = 0; i < item_count(parcel); i++) {
    pm_release(PM_ITEMS(parcel->items, item)[i].batch);
  }
  pm_buffer_release(&parcel->items);
  *parcel = (pm_parcel){0};
}

/* Replaces `to` with `from`, and leaves that empty. */
static void parcel_move(pm_parcel *to, pm_parcel *from) {
  parcel_release(to);
  *to = *from;
  *from = (pm_parcel){0};
}

static void start(pm_pool *pool, pm_task *task, __typeof__(task->run) run) {
  *task = (pm_task){.run = run, .kind = PM_TASK_CPU};
  pm_task_start(pool, task);
}

static bool needs_no_help(void *context) {
  const pm_task *task = context;
  return task->done || task->queued > 0;
}

/* Waits for a task and gives its result. The task may then be started again. While another thread
 * runs it, this thread runs other tasks. That cannot be interrupted, so with remote files, where a
 * task may take long, this thread only waits. */
static paimon_status await(pm_pool *pool, pm_task *task, bool is_remote, paimon_error *err) {
  if (!is_remote) {
    const pm_interrupt *own = pm_io_watch(NULL); /* The other tasks may be another bucket's. */
    pm_pool_work_until(pool, needs_no_help, task);
    pm_io_watch(own);
  }
  const paimon_status status = pm_task_finish(pool, task, err);
  pm_task_cancel(pool, task);
  return status;
}

/* ---- Decoding ---- */

typedef struct decoding {
  pm_task task;
  pm_stream *input;
  pm_parcel decoded;
  bool has_ended;
} decoding;

typedef struct decode_stage {
  pm_stream stream;
  pm_pool *pool;
  bool is_remote;
  bool is_started;
  decoding ahead; /* It belongs to its task while that is started. */
  pm_parcel ready;
  size_t given;
  const pm_live_file *origin;
} decode_stage;

static paimon_status decode_parcel(pm_task *task, paimon_error *err) {
  decoding *d = (decoding *)task;
  while (!d->has_ended && !is_full(&d->decoded, DECODED_BYTES)) {
    paimon_vector *batch;
    PM_TRY(d->input->next(&batch, d->input, err));
    d->has_ended = batch == NULL;
    if (batch != NULL) {
      const item decoded = {.batch = batch, .origin = pm_file_stream_origin(d->input)};
      PM_TRY(parcel_add(&d->decoded, decoded, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status decode_next(paimon_vector **out, pm_stream *stream, paimon_error *err) {
  decode_stage *s = (decode_stage *)stream;
  *out = NULL;
  if (s->given == item_count(&s->ready) && s->is_started) {
    PM_TRY(await(s->pool, &s->ahead.task, s->is_remote, err));
    parcel_move(&s->ready, &s->ahead.decoded);
    s->given = 0;
    s->is_started = !s->ahead.has_ended;
    if (s->is_started) {
      start(s->pool, &s->ahead.task, decode_parcel);
    }
  }
  if (s->given < item_count(&s->ready)) {
    item *next = PM_ITEMS(s->ready.items, item) + s->given++;
    *out = next->batch;
    next->batch = NULL;
    s->origin = next->origin;
  }
  return PAIMON_OK;
}

static void decode_free(pm_stream *stream) {
  decode_stage *s = (decode_stage *)stream;
  if (s->is_started) {
    pm_task_cancel(s->pool, &s->ahead.task);
  }
  parcel_release(&s->ready);
  parcel_release(&s->ahead.decoded);
  pm_stream_free(s->ahead.input);
  free(s);
}

paimon_status pm_decode_stage_new(pm_stream **out, pm_pool *pool, const pm_read *read, pm_run run,
                                  paimon_error *err) {
  decode_stage *s = calloc(1, sizeof *s);
  *out = (pm_stream *)s;
  PM_ALLOCATED(s);
  s->stream = (pm_stream){decode_next, decode_free};
  s->pool = pool;
  s->is_remote = read->store->branch.fs->remote;
  PM_TRY(pm_stream_opened(out, pm_run_stream_new(&s->ahead.input, read, run, err)));
  s->is_started = true;
  start(pool, &s->ahead.task, decode_parcel);
  return PAIMON_OK;
}

const pm_live_file *pm_decode_stage_origin(const pm_stream *stream) {
  return ((const decode_stage *)stream)->origin;
}

/* ---- Encoding ---- */

static paimon_status encode_parcel(pm_task *task, paimon_error *err) {
  const pm_parcel *parcel = &((pm_encode_stage *)task)->writing;
  for (size_t i = 0; i < item_count(parcel); i++) {
    const item *next = PM_ITEMS(parcel->items, item) + i;
    PM_TRY(pm_data_writer_write(next->writer, next->batch, err));
  }
  return PAIMON_OK;
}

static paimon_status await_encoding(pm_encode_stage *stage, paimon_error *err) {
  if (!stage->is_started) {
    return PAIMON_OK;
  }
  stage->is_started = false;
  return await(stage->pool, &stage->task, stage->is_remote, err);
}

paimon_status pm_encode_stage_write(pm_encode_stage *stage, pm_data_writer *writer,
                                    const paimon_vector *batch, paimon_error *err) {
  if (stage->pool == NULL) {
    return pm_data_writer_write(writer, batch, err);
  }
  PM_TRY(parcel_add(&stage->filling, (item){.batch = pm_retain(batch), .writer = writer}, err));
  if (is_full(&stage->filling, ENCODED_BYTES)) {
    PM_TRY(await_encoding(stage, err));
    parcel_move(&stage->writing, &stage->filling);
    stage->is_started = true;
    start(stage->pool, &stage->task, encode_parcel);
  }
  return PAIMON_OK;
}

paimon_status pm_encode_stage_finish(pm_encode_stage *stage, paimon_error *err) {
  PM_TRY(await_encoding(stage, err));
  parcel_move(&stage->writing, &stage->filling);
  return encode_parcel(&stage->task, err);
}

void pm_encode_stage_release(pm_encode_stage *stage) {
  if (stage->is_started) {
    pm_task_cancel(stage->pool, &stage->task);
  }
  parcel_release(&stage->filling);
  parcel_release(&stage->writing);
}
