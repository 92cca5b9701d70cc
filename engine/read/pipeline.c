#include "engine/read/pipeline.h"

#include "engine/read/file/file_stream.h"
#include "engine/read/file/warm_stream.h"
#include "engine/read/merge/merge_stream.h"
#include "engine/read/producer.h"

enum {
  FIRST_QUEUE_LIMIT = 1 << 20,
  /* For remote files: how many streams exist at a time, so that they can open their files early
   * (file/warm_stream.h). The number starts low and doubles as streams end. */
  FIRST_WARM_STREAMS = 4,
  MOST_WARM_STREAMS = 16,
  /* The total for the queues of one merge's side producers: a few pages per column. */
  SIDE_QUEUE_BYTES = 8 << 20,
  LARGE_MERGE_ROWS = 1 << 16,
  MOST_SIDE_PRODUCERS = 32, /* A run gets one if it has at least 1/32 of the merge's rows. */
};

/* How many producers, from the first on, may take steps. */
static size_t active_producers(const pm_pipeline *p) {
  return p->worker_count == 0 || p->tuning.warm_up != PM_WARM_DECODED ? 1 : p->worker_count + 2;
}

paimon_status pm_pipeline_new(pm_pipeline **out, const paimon_context *context,
                              const pm_read_tuning *tuning, pm_prefetcher *prefetcher,
                              pm_stream_source source, void *source_context, pm_interrupt interrupt,
                              paimon_error *err) {
  const size_t threads = tuning->no_prefetch            ? 0
                         : tuning->prefetch_threads > 0 ? tuning->prefetch_threads
                                                        : (size_t)context->threads;
  pm_pipeline *p = *out = calloc(1, sizeof *p);
  PM_ALLOCATED(p);
  p->source = source;
  p->source_context = source_context;
  p->interrupt = interrupt;
  p->tuning = *tuning;
  p->budget = context->budget;
  p->pool = prefetcher != NULL ? pm_retain(prefetcher->pool) : NULL;
  p->warm_streams = pm_warms_up(prefetcher, tuning) ? FIRST_WARM_STREAMS : 0;
  p->wanted_workers = threads;
  p->largest_queue_limit = PM_MAX((size_t)context->memory / 4 / (threads + 2), (size_t)1);
  p->queue_limit = PM_MIN((size_t)FIRST_QUEUE_LIMIT, p->largest_queue_limit);
  pm_mutex_init(&p->lock);
  pm_condition_init(&p->progress);
  return PAIMON_OK;
}

/* Reserves memory for the queued batches. Even if other reads and writes have taken the whole
 * budget, each active producer gets enough to fill a queue of the initial size. */
static void set_queued_bytes(pm_pipeline *p, size_t bytes) {
  p->queued_bytes = bytes;
  if (p->worker_count > 0) {
    const size_t each = PM_MIN((size_t)FIRST_QUEUE_LIMIT, p->largest_queue_limit);
    paimon_reservation_resize(&p->reservation, active_producers(p) * each, bytes);
  }
}

/* Whether the queues hold PAIMON_PREFETCH_BATCHES batches, or more bytes than are reserved. */
static bool queues_are_full(const pm_pipeline *p) {
  return (p->tuning.prefetch_batches > 0 && p->batch_count >= p->tuning.prefetch_batches) ||
         (p->worker_count > 0 && p->queued_bytes > p->reservation.size);
}

producer *pm_producer_runnable_side(const producer *t) {
  for (size_t i = 0; t->stream != NULL && i < t->side_count; i++) {
    if (can_step(&t->sides[i].producer, t->sides[i].queue_limit)) {
      return &t->sides[i].producer;
    }
  }
  return NULL;
}

/* Returns the earliest producer that can take a step, or NULL. Workers prefer side producers and
 * the consumer prefers merges, so that each one's data stays in one processor's cache. */
static producer *runnable(const pm_pipeline *p, bool for_worker) {
  const bool full = queues_are_full(p);
  producer *t = p->first;
  for (size_t left = active_producers(p); t != NULL && left > 0; t = t->next, left--) {
    /* The consumer needs this producer's next batch, so it runs even if the queues are full. */
    const bool awaited = t == p->first && t->first == NULL;
    const bool ready = can_step(t, p->queue_limit) && (!full || awaited);
    producer *input = ready && !for_worker ? NULL : pm_producer_runnable_side(t);
    if (input != NULL || ready) {
      return input != NULL ? input : t;
    }
  }
  return NULL;
}

queued pm_producer_pop(pm_pipeline *p, producer *t) {
  const queued item = *t->first;
  free(t->first);
  t->first = item.next;
  t->size -= item.size;
  p->batch_count--;
  set_queued_bytes(p, p->queued_bytes - item.size);
  return item;
}

static void wake_workers(pm_pipeline *p, size_t count) {
  /* In a drain, a thread with nothing to do waits instead of leaving its task. */
  if (p->idle_threads > 0) {
    pm_wake_all(&p->progress);
  }
  for (; count > 0 && p->busy_workers < p->worker_count; count--) {
    p->busy_workers++;
    pm_task_start(p->pool, &p->worker);
  }
}

/* Waking a worker is slow, so do it only when the queue has room for several steps. */
static void wake_if_low(pm_pipeline *p, const producer *t, size_t queue_limit) {
  if (t->size <= queue_limit / 2 && t->stream != NULL && !t->running) {
    wake_workers(p, 1);
  }
}

/* Gives the merge the next batch of a run. It never waits: if another thread is still making that
 * batch, the merge gets an empty batch. */
static paimon_status relay_next(paimon_vector **out, pm_stream *relay, paimon_error *err) {
  side_producer *side = (side_producer *)relay;
  producer *t = &side->producer;
  pm_pipeline *p = side->pipeline;
  paimon_status status = PAIMON_OK;
  *out = NULL;
  pm_lock(&p->lock);
  if (t->first == NULL && can_step(t, side->queue_limit)) {
    pm_producer_step(p, t);
  }
  if (t->first != NULL) {
    const queued item = pm_producer_pop(p, t);
    *out = item.batch;
    side->origin = item.origin;
    wake_if_low(p, t, side->queue_limit);
  } else if (t->stream != NULL) {
    t->merge->awaited = t;
    status = pm_batch_new(out, 0, 0, err);
  } else if ((status = t->status) != PAIMON_OK) {
    *err = t->error;
  }
  pm_unlock(&p->lock);
  return status;
}

static const pm_live_file *relay_origin(const pm_stream *relay) {
  return ((const side_producer *)relay)->origin;
}

static double run_rows(pm_run run) {
  double rows = 0;
  for (size_t i = 0; i < run.count; i++) {
    rows += (double)run.files[i].entry->file.rows;
  }
  return rows;
}

static bool leaves_threads_idle(const pm_pipeline *p) {
  if (active_producers(p) == 1 || p->tuning.prefetch_batches > 0 || p->first->next == NULL) {
    return false;
  }
  const producer *other = p->first->next;
  while (other != NULL && other->stream == NULL) {
    other = other->next;
  }
  return other == NULL || p->first->was_waited_for;
}

void pm_producer_add_sides(pm_pipeline *p, producer *t) {
  const pm_run *runs;
  size_t count;
  pm_key_merge *merge = pm_merge_stream_runs(t->stream, &runs, &count);
  double total = 0;
  t->was_examined = true;
  for (size_t i = 0; i < count; i++) {
    total += run_rows(runs[i]);
  }
  const size_t most = PM_MIN(count, (size_t)MOST_SIDE_PRODUCERS);
  if (total < LARGE_MERGE_ROWS || most == 0 ||
      (t->sides = calloc(most, sizeof *t->sides)) == NULL) {
    return;
  }
  const double queue_limit = (double)PM_MIN((size_t)SIDE_QUEUE_BYTES, p->largest_queue_limit);
  for (size_t i = 0; i < count && t->side_count < most; i++) {
    const double share = run_rows(runs[i]) / total;
    if (share * MOST_SIDE_PRODUCERS >= 1 && *pm_key_merge_input(merge, i) != NULL) {
      side_producer *side = &t->sides[t->side_count++];
      side->relay = (pm_stream){relay_next, pm_stream_free_nothing};
      side->producer.stream = pm_key_merge_divert(merge, i, &side->relay, relay_origin);
      side->producer.merge = t;
      side->pipeline = p;
      side->queue_limit = (size_t)(share * queue_limit) + 1;
    }
  }
  wake_workers(p, p->worker_count);
}

static void empty_producer(pm_pipeline *p, producer *t) {
  while (t->first != NULL) {
    pm_release(pm_producer_pop(p, t).batch);
  }
  pm_stream_free(t->stream);
}

void pm_producer_free(pm_pipeline *p, producer *t) {
  p->producer_count--;
  p->warm_streams = PM_MIN(2 * p->warm_streams, (size_t)MOST_WARM_STREAMS);
  empty_producer(p, t);
  for (size_t i = 0; i < t->side_count; i++) {
    empty_producer(p, &t->sides[i].producer);
  }
  free(t->sides);
  free(t);
}

void pm_producer_step(pm_pipeline *p, producer *t) {
  if (p->sink == NULL && t == p->first && !t->was_examined && leaves_threads_idle(p)) {
    pm_producer_add_sides(p, t);
  }
  t->running = true;
  t->awaited = NULL;
  p->batch_count++;
  pm_unlock(&p->lock);
  paimon_vector *batch = NULL;
  queued *item = NULL;
  paimon_status status = t->stream->next(&batch, t->stream, &t->error);
  bool ended = status != PAIMON_OK || batch == NULL;
  if (!ended && batch->length > 0 && (item = malloc(sizeof *item)) == NULL) {
    status = pm_no_memory(&t->error);
    ended = true;
  }
  if (item != NULL) {
    *item = (queued){NULL, batch, pm_vector_size(batch),
                     t->merge != NULL ? pm_file_stream_origin(t->stream) : NULL};
  } else {
    pm_release(batch);
  }
  if (ended) {
    pm_stream_free(t->stream);
  }
  pm_lock(&p->lock);
  t->running = false;
  t->status = status;
  t->stream = ended ? NULL : t->stream;
  if (item != NULL) {
    *(t->first == NULL ? &t->first : &t->last->next) = item;
    t->last = item;
    t->size += item->size;
    set_queued_bytes(p, p->queued_bytes + item->size);
  } else {
    p->batch_count--;
  }
  if (t == p->first && (item != NULL || ended)) {
    pm_wake_one(&p->progress);
  } else if (t->merge != NULL && t->merge->awaited == t && (item != NULL || ended)) {
    t->merge->awaited = NULL;
    pm_wake_one(&p->progress);
    wake_workers(p, 1);
  }
}

static paimon_status work(pm_task *worker, paimon_error *err) {
  (void)err;
  pm_pipeline *p = (pm_pipeline *)worker;
  pm_lock(&p->lock);
  for (producer *t; !p->stopping && (t = runnable(p, true)) != NULL;) {
    pm_producer_step(p, t);
  }
  p->busy_workers--;
  pm_unlock(&p->lock);
  return PAIMON_OK;
}

void pm_pipeline_start_workers(pm_pipeline *p, paimon_status (*run)(pm_task *, paimon_error *)) {
  const size_t wanted = p->wanted_workers;
  paimon_error ignored;
  p->wanted_workers = 0;
  if (p->pool != NULL || pm_pool_new(&p->pool, &ignored) == PAIMON_OK) {
    pm_lock(&p->lock);
    p->worker.run = run;
    p->reservation = paimon_reservation_of(p->budget);
    p->worker_count = wanted;
    wake_workers(p, wanted);
    p->worker_count = pm_pool_allow_threads(p->pool, PM_TASK_CPU, wanted);
    set_queued_bytes(p, p->queued_bytes);
    pm_unlock(&p->lock);
  }
}

paimon_status pm_pipeline_add_producers(pm_pipeline *p, size_t wanted, paimon_error *err) {
  while (p->source != NULL && p->producer_count < PM_MAX(wanted, p->warm_streams)) {
    producer *t = calloc(1, sizeof *t);
    PM_ALLOCATED(t);
    t->status = p->source(&t->stream, p->source_context, &t->error);
    t->position = p->streams_opened++ << STREAM_ROW_BITS;
    pm_lock(&p->lock);
    p->source = t->stream == NULL ? NULL : p->source;
    *(p->first == NULL ? &p->first : &p->last->next) = t;
    p->last = t;
    p->producer_count++;
    wake_workers(p, 1);
    pm_unlock(&p->lock);
  }
  return PAIMON_OK;
}

/* Called with the lock held. Takes a batch from the first producer, or frees that producer if it
 * has ended, or takes a step, or waits. */
static paimon_status advance(paimon_vector **out, pm_pipeline *p, paimon_error *err) {
  producer *head = p->first;
  if (head->first != NULL) {
    *out = pm_producer_pop(p, head).batch;
    wake_if_low(p, head, p->queue_limit);
  } else if (head->status != PAIMON_OK) {
    *err = head->error;
    return head->status;
  } else if (head->stream == NULL) {
    p->first = head->next;
    pm_producer_free(p, head);
    if (p->producer_count >= active_producers(p)) {
      wake_workers(p, 1);
    }
  } else if (runnable(p, false) != NULL) {
    p->steps++;
    pm_producer_step(p, runnable(p, false));
  } else if (p->queue_limit < p->largest_queue_limit) {
    p->queue_limit = PM_MIN(2 * p->queue_limit, p->largest_queue_limit);
    wake_workers(p, p->worker_count);
  } else {
    head->was_waited_for = true;
    pm_wait_briefly(&p->progress, &p->lock);
  }
  return PAIMON_OK;
}

static paimon_status next_batch(paimon_vector **out, pm_pipeline *pipeline, paimon_error *err) {
  while (*out == NULL) {
    PM_TRY(pm_interrupt_check(&pipeline->interrupt, err));
    if (pipeline->wanted_workers > 0 && pipeline->steps >= STEPS_BEFORE_WORKERS) {
      pm_pipeline_start_workers(pipeline, work);
    }
    PM_TRY(pm_pipeline_add_producers(pipeline, active_producers(pipeline), err));
    if (pipeline->producer_count == 0) {
      break;
    }
    pm_lock(&pipeline->lock);
    const paimon_status status = advance(out, pipeline, err);
    pm_unlock(&pipeline->lock);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

paimon_status pm_pipeline_next(paimon_vector **out, pm_pipeline *pipeline, paimon_error *err) {
  *out = NULL;
  if (pm_pool_was_forked(pipeline->pool)) {
    return pm_invalid(err, "a read that began before fork() cannot go on in the child");
  }
  const pm_interrupt *before = pm_io_watch(&pipeline->interrupt);
  const paimon_status status = next_batch(out, pipeline, err);
  pm_io_watch(before);
  return status;
}

void pm_pipeline_stop_workers(pm_pipeline *p) {
  if (p->pool != NULL) {
    pm_lock(&p->lock);
    p->stopping = true;
    pm_wake_all(&p->progress);
    pm_unlock(&p->lock);
    pm_pool_stop(p->pool);
    pm_task_cancel(p->pool, &p->worker);
  }
}

void pm_pipeline_free(pm_pipeline *pipeline) {
  /* After a fork(), the parent's workers may have left the producers in any state. */
  if (pipeline == NULL || pm_pool_was_forked(pipeline->pool)) {
    return;
  }
  pm_pipeline_stop_workers(pipeline);
  for (producer *t = pipeline->first, *next; t != NULL; t = next) {
    next = t->next;
    pm_producer_free(pipeline, t);
  }
  paimon_reservation_release(&pipeline->reservation);
  pm_release(pipeline->pool);
  pm_condition_destroy(&pipeline->progress);
  pm_mutex_destroy(&pipeline->lock);
  free(pipeline);
}
