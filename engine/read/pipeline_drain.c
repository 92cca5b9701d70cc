/* Hands the batches of a pipeline to a sink, each on the thread that made it.
 *
 * A thread claims a stream and stays with it, so that the stream's state stays in one processor's
 * cache. Once no stream is left to claim, a thread helps with the others: it takes a stream's next
 * step while the claimant is in the sink, or decodes one run of a merge ahead. */
#include "engine/read/producer.h"

enum { STEPS_BEFORE_WORKERS_IN_LONG_READ = 1 };

/* ---- The caller of these functions holds the lock. ---- */

static void record_failure(pm_pipeline *p, const paimon_error *err) {
  if (!p->has_failed) {
    p->failure = *err;
    p->has_failed = true;
  }
  p->stopping = true;
  pm_wake_all(&p->progress);
}

/* Chooses the producer that the thread in `slot` should step next, or returns NULL. */
static producer *choose(pm_pipeline *p, size_t slot) {
  producer *unclaimed = NULL;
  producer *helped = NULL;
  for (producer *t = p->first; t != NULL; t = t->next) {
    const bool ready = can_step(t, SIZE_MAX);
    if (ready && t->is_claimed && t->claimant == slot) {
      return t;
    }
    if (ready && !t->is_claimed && unclaimed == NULL) {
      unclaimed = t;
    }
    if (t->is_claimed && helped == NULL) {
      helped = pm_producer_runnable_side(t);
      helped = helped == NULL && ready ? t : helped;
    }
  }
  if (unclaimed == NULL) {
    return helped;
  }
  unclaimed->is_claimed = true;
  unclaimed->claimant = slot;
  return unclaimed;
}

static paimon_status hand_over(pm_pipeline *p, producer *t, size_t slot, paimon_error *err) {
  paimon_vector *batch = pm_producer_pop(p, t).batch;
  const uint64_t position = t->position;
  t->position += batch->length;
  const bool overflows = (t->position ^ position) >> STREAM_ROW_BITS != 0 || position > INT64_MAX;
  p->threads_in_sink++;
  pm_unlock(&p->lock);
  const paimon_status status =
      overflows ? pm_unsupported(err, "the table has too many files or rows to number them")
                : p->sink->take(p->sink->context, batch, slot, position, err);
  pm_release(batch);
  pm_lock(&p->lock);
  p->threads_in_sink--;
  return status;
}

/* Takes a step of `t`, and hands its batch to the sink. It lets go of the lock meanwhile. */
static void work_on(pm_pipeline *p, producer *t, size_t slot) {
  if (t->merge == NULL && !t->was_examined && p->idle_threads > 0 && p->source == NULL) {
    pm_producer_add_sides(p, t);
  }
  pm_producer_step(p, t);
  if (p->idle_threads > 0) {
    pm_wake_all(&p->progress);
  }
  /* A side producer's batches and errors go to its merge. */
  if (t->merge != NULL) {
    return;
  }
  paimon_error err;
  if (t->status != PAIMON_OK) {
    record_failure(p, &t->error);
  } else if (t->first != NULL && hand_over(p, t, slot, &err) != PAIMON_OK) {
    record_failure(p, &err);
  }
}

static bool has_ended(const pm_pipeline *p) {
  for (const producer *t = p->first; t != NULL; t = t->next) {
    if (t->stream != NULL) {
      return false;
    }
  }
  return p->source == NULL;
}

static void free_ended_producers(pm_pipeline *p) {
  p->last = NULL;
  for (producer **link = &p->first; *link != NULL && !p->stopping;) {
    producer *t = *link;
    if (t->status != PAIMON_OK) {
      record_failure(p, &t->error);
    } else if (t->stream == NULL) {
      *link = t->next;
      pm_producer_free(p, t);
    } else {
      p->last = t;
      link = &t->next;
    }
  }
}

/* ---- The threads ---- */

static paimon_status work(pm_task *worker, paimon_error *err) {
  (void)err;
  pm_pipeline *p = (pm_pipeline *)worker;
  pm_lock(&p->lock);
  /* A worker leaves only when the drain is over, so it is started only once. */
  const size_t slot = ++p->last_slot;
  while (!p->stopping && !has_ended(p)) {
    producer *t = choose(p, slot);
    if (t != NULL) {
      work_on(p, t, slot);
    } else {
      p->idle_threads++;
      pm_wait(&p->progress, &p->lock);
      p->idle_threads--;
    }
  }
  pm_wake_all(&p->progress);
  pm_unlock(&p->lock);
  return PAIMON_OK;
}

/* Does one piece of work on the consumer's thread, or waits briefly. Returns whether there is more
 * to do. */
static bool take_turn(pm_pipeline *p) {
  pm_lock(&p->lock);
  producer *t = p->stopping ? NULL : choose(p, 0);
  if (t != NULL) {
    p->steps++;
    work_on(p, t, 0);
  }
  const size_t producers = p->producer_count;
  free_ended_producers(p);
  const bool goes_on = !p->stopping && (!has_ended(p) || p->threads_in_sink > 0);
  if (goes_on && t == NULL && p->producer_count == producers) {
    p->idle_threads++;
    pm_wait_briefly(&p->progress, &p->lock);
    p->idle_threads--;
  }
  pm_unlock(&p->lock);
  return goes_on;
}

static paimon_status run(pm_pipeline *p, size_t steps_before_workers, paimon_error *err) {
  do {
    PM_TRY(pm_io_check(err));
    if (p->wanted_workers > 0 && p->steps >= steps_before_workers) {
      pm_pipeline_start_workers(p, work);
    }
    /* Only this thread opens streams, so it keeps one in reserve for each thread. */
    PM_TRY(pm_pipeline_add_producers(p, p->worker_count == 0 ? 1 : 2 * p->worker_count + 2, err));
  } while (take_turn(p));
  return PAIMON_OK;
}

/* A worker's failure also ends what the consumer's thread is doing. */
static bool must_stop(void *pipeline) {
  const pm_pipeline *p = pipeline;
  paimon_error ignored;
  return p->has_failed || pm_interrupt_check(&p->interrupt, &ignored) != PAIMON_OK;
}

paimon_status pm_pipeline_drain(pm_pipeline *pipeline, const pm_batch_sink *sink, bool long_read,
                                paimon_error *err) {
  const pm_interrupt interrupt = {must_stop, pipeline};
  pipeline->sink = sink;
  pipeline->wanted_workers = PM_MIN(pipeline->wanted_workers, PM_MAX(sink->slots, (size_t)1) - 1);
  const pm_interrupt *before = pm_io_watch(&interrupt);
  const paimon_status status =
      run(pipeline, long_read ? STEPS_BEFORE_WORKERS_IN_LONG_READ : STEPS_BEFORE_WORKERS, err);
  pm_io_watch(before);
  if (status != PAIMON_OK) {
    pm_lock(&pipeline->lock);
    record_failure(pipeline, err);
    pm_unlock(&pipeline->lock);
  }
  pm_pipeline_stop_workers(pipeline);
  if (!pipeline->has_failed) {
    return PAIMON_OK;
  }
  *err = pipeline->failure;
  return err->status;
}
