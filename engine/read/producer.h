/* The state and the steps that the two ways of running a pipeline share: pipeline.c hands out its
 * batches in order, and pipeline_drain.c hands them to a sink. No other file includes this one. */
#pragma once

#include "engine/base/os/thread.h"
#include "engine/read/pipeline.h"

enum {
  STEPS_BEFORE_WORKERS = 12, /* More than a lookup by key takes, so that it starts no thread. */
  /* A row's position has its number within its stream in this many low bits, and the number of the
   * stream above them. */
  STREAM_ROW_BITS = 38,
};

typedef struct queued {
  struct queued *next;
  paimon_vector *batch;
  size_t size;
  const pm_live_file *origin; /* In a side producer's queue: the file that the batch is from. */
} queued;

/* One stream, and the queue of the batches that it has produced. A step is one call of the stream's
 * `next`. */
typedef struct producer {
  struct producer *next;
  pm_stream *stream; /* NULL once it has ended or failed. */
  bool running;
  queued *first;
  queued *last;
  size_t size;
  paimon_status status;
  paimon_error error;
  bool was_waited_for; /* The consumer has had to wait for it with nothing else to do. */
  bool was_examined;   /* pm_producer_add_sides has been called for it. */
  struct side_producer *sides;
  size_t side_count;
  struct producer *awaited; /* The side producer that had no batch ready in the last step. */
  struct producer *merge;   /* In a side producer: the producer of its merge. */

  uint64_t position; /* In a drain: the position (pm_batch_sink) of the stream's next row. */
  bool is_claimed;   /* In a drain: whether a thread has made this its own stream. */
  size_t claimant;   /* The slot of that thread. */
} producer;

/* A side producer spreads one long merge over several threads. Without it they would be idle, since
 * the producers after the merge stop once their queues are full. It decodes one large run of the
 * merge into a queue, which the merge reads through `relay`. This is a last resort, since the
 * batches have to travel from one processor's cache to another's. */
typedef struct side_producer {
  pm_stream relay;
  producer producer;
  pm_pipeline *pipeline;
  size_t queue_limit;
  const pm_live_file *origin; /* The file of the last batch that `relay` gave. */
} side_producer;

struct pm_pipeline {
  pm_task worker; /* The task that each worker thread runs: it takes steps until none is ready. */
  pm_pool *pool;  /* The prefetcher's pool. Without a prefetcher, it is NULL until workers start. */
  pm_stream_source source; /* NULL once it has given its last stream. Change it under the lock. */
  void *source_context;
  pm_interrupt interrupt;
  pm_read_tuning tuning;
  paimon_budget *budget;
  size_t warm_streams;
  size_t steps;
  size_t wanted_workers;
  uint64_t streams_opened;

  pm_mutex lock; /* Guards what follows, and the producers. */
  pm_condition progress;
  size_t worker_count;
  size_t busy_workers; /* How many calls of `worker` have been started and have not ended. */
  producer *first;
  producer *last;
  size_t producer_count; /* Only the consumer's thread adds and frees producers. */
  size_t batch_count;    /* The batches that are queued or being made. */
  size_t queue_limit; /* The bytes that one producer may queue. It grows when the consumer waits. */
  size_t largest_queue_limit;
  size_t queued_bytes;
  paimon_reservation reservation; /* For `queued_bytes`, once there are workers. */
  bool stopping;

  const pm_batch_sink *sink; /* NULL unless the pipeline is being drained. */
  size_t last_slot;
  size_t idle_threads; /* How many wait for `progress`. */
  size_t threads_in_sink;
  atomic_bool has_failed;
  paimon_error failure;
};

static inline bool waits_for_side(const producer *t) {
  return t->awaited != NULL && t->awaited->running && t->awaited->first == NULL;
}

static inline bool can_step(const producer *t, size_t queue_limit) {
  return !t->running && t->stream != NULL && t->size < queue_limit && !waits_for_side(t);
}

/* ---- Call these with the lock held. ---- */

/* Takes one step of `t`, and queues its batch unless that is empty. It lets go of the lock
 * meanwhile. */
void pm_producer_step(pm_pipeline *p, producer *t);
/* Takes the first batch off the queue of `t`. */
queued pm_producer_pop(pm_pipeline *p, producer *t);
/* If `t` is a large merge, gives its large runs producers of their own. If memory is short, the
 * merge goes on decoding its runs itself. */
void pm_producer_add_sides(pm_pipeline *p, producer *t);
/* Returns a side producer of `t` that can take a step, or NULL. */
producer *pm_producer_runnable_side(const producer *t);
/* Frees a producer that has been taken off the pipeline's list. */
void pm_producer_free(pm_pipeline *p, producer *t);

/* ---- Call these on the consumer's thread, without the lock. ---- */

/* Starts the worker threads, which call `run`. If none can start, the consumer does all the
 * work. */
void pm_pipeline_start_workers(pm_pipeline *p, paimon_status (*run)(pm_task *, paimon_error *));
/* Opens streams until there are `wanted`, or more if remote files should open early. If opening
 * fails, the producer holds the error, so that the consumer gets the earlier rows first. */
paimon_status pm_pipeline_add_producers(pm_pipeline *p, size_t wanted, paimon_error *err);
/* Interrupts the workers and waits for them. */
void pm_pipeline_stop_workers(pm_pipeline *p);
