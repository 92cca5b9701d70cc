#include "engine/read/pipeline.h"

#include "engine/base/os/thread.h"
#include "engine/read/file/file_stream.h"
#include "engine/read/file/warm_stream.h"
#include "engine/read/merge/merge_stream.h"

enum {
  STEPS_BEFORE_WORKERS = 12, /* More than a lookup takes. */
  FIRST_TASK_BUDGET = 1 << 20,
  /* How many streams of remote files exist at a time, at first and at most, to warm up. */
  FIRST_WARM_TASKS = 4,
  MOST_WARM_TASKS = 16,
  FEEDER_BUDGET = 8 << 20, /* For those of one merge together: a few pages of each column. */
  FEWEST_FED_ROWS = 1 << 16,
  MOST_FEEDERS = 32, /* A run gets one if it has at least this fraction of the rows. */
};

typedef struct queued {
  struct queued *next;
  paimon_vector *batch;
  size_t size;
  const pm_live_file *origin; /* Of a feeder's batch. */
} queued;

/* One stream, and what it has produced so far. */
typedef struct task {
  struct task *next;
  pm_stream *stream; /* NULL once it has ended or failed. */
  bool running;
  queued *first;
  queued *last;
  size_t size;
  paimon_status status;
  paimon_error error;
  bool was_waited_for; /* By a consumer with nothing else to do. */
  bool was_examined;   /* For runs that deserve feeders. */
  struct feeder *feeders;
  size_t feeder_count;
  struct task *awaited; /* The feeder that its last step found busy and empty. */
  struct task *fed;     /* Of a feeder: the merge. */
} task;

/* Later tasks can only run as far ahead as their queues allow, so a long merge would leave the
 * other threads idle. Its large runs then become tasks too, and it reads them from `tap`. That is
 * a last resort, since their batches have to travel from one processor's cache to another's. */
typedef struct feeder {
  pm_stream tap;
  task task;
  pm_pipeline *pipeline;
  size_t budget;
  const pm_live_file *origin; /* Of the last batch from the tap. */
} feeder;

struct pm_pipeline {
  pm_task worker; /* Takes steps until none can be taken. It is started once for each worker. */
  pm_pool *pool;  /* That of the prefetcher, or else NULL until workers start. */
  pm_stream_source source; /* NULL once it has no more. */
  void *source_context;
  pm_interrupt interrupt;
  pm_read_tuning tuning;
  size_t warm_tasks;
  size_t steps;
  size_t wanted_workers;

  pm_mutex lock; /* Guards what follows, and the tasks. */
  pm_condition progress;
  size_t worker_count;
  size_t busy_workers; /* The runs of `worker` that have been started and have not ended. */
  task *first;
  task *last;
  size_t task_count;
  size_t batch_count; /* In the queues, or being made. */
  size_t task_budget; /* What one task may queue. It grows while decoding is the bottleneck. */
  size_t largest_budget;
  bool stopping;
};

/* How many tasks may take steps. */
static size_t task_window(const pm_pipeline *p) {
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
  p->pool = prefetcher != NULL ? pm_retain(prefetcher->pool) : NULL;
  p->warm_tasks = pm_warms_up(prefetcher, tuning) ? FIRST_WARM_TASKS : 0;
  p->wanted_workers = threads;
  p->largest_budget = PM_MAX((size_t)context->memory / 4 / (threads + 2), (size_t)1);
  p->task_budget = PM_MIN((size_t)FIRST_TASK_BUDGET, p->largest_budget);
  pm_mutex_init(&p->lock);
  pm_condition_init(&p->progress);
  return PAIMON_OK;
}

static bool is_starved(const task *t) {
  return t->awaited != NULL && t->awaited->running && t->awaited->first == NULL;
}

static bool can_step(const task *t, size_t budget) {
  return !t->running && t->stream != NULL && t->size < budget && !is_starved(t);
}

static task *runnable_feeder(const task *t) {
  for (size_t i = 0; t->stream != NULL && i < t->feeder_count; i++) {
    if (can_step(&t->feeders[i].task, t->feeders[i].budget)) {
      return &t->feeders[i].task;
    }
  }
  return NULL;
}

/* The earliest task that can take a step, or NULL. Workers would rather decode and the consumer
 * would rather merge, so that each keeps its own data in its cache. */
static task *runnable(const pm_pipeline *p, bool for_worker) {
  const bool full = p->tuning.prefetch_batches > 0 && p->batch_count >= p->tuning.prefetch_batches;
  task *t = p->first;
  for (size_t left = task_window(p); t != NULL && left > 0; t = t->next, left--) {
    /* The consumer is waiting for the first task's next batch, whatever the others have queued. */
    const bool awaited = t == p->first && t->first == NULL;
    const bool ready = can_step(t, p->task_budget) && (!full || awaited);
    task *input = ready && !for_worker ? NULL : runnable_feeder(t);
    if (input != NULL || ready) {
      return input != NULL ? input : t;
    }
  }
  return NULL;
}

static queued pop(pm_pipeline *p, task *t) {
  const queued item = *t->first;
  free(t->first);
  t->first = item.next;
  t->size -= item.size;
  p->batch_count--;
  return item;
}

static void wake_workers(pm_pipeline *p, size_t count) {
  for (; count > 0 && p->busy_workers < p->worker_count; count--) {
    p->busy_workers++;
    pm_task_start(p->pool, &p->worker);
  }
}

/* Waking a worker is dear, so let it find several steps to take. */
static void wake_if_low(pm_pipeline *p, const task *t, size_t budget) {
  if (t->size <= budget / 2 && t->stream != NULL && !t->running) {
    wake_workers(p, 1);
  }
}

static void step(pm_pipeline *p, task *t);

/* Never waits: if another thread is making the next batch, it gives an empty one. */
static paimon_status tap_next(paimon_vector **out, pm_stream *tap, paimon_error *err) {
  feeder *f = (feeder *)tap;
  task *t = &f->task;
  pm_pipeline *p = f->pipeline;
  paimon_status status = PAIMON_OK;
  *out = NULL;
  pm_lock(&p->lock);
  if (t->first == NULL && can_step(t, f->budget)) {
    step(p, t);
  }
  if (t->first != NULL) {
    const queued item = pop(p, t);
    *out = item.batch;
    f->origin = item.origin;
    wake_if_low(p, t, f->budget);
  } else if (t->stream != NULL) {
    t->fed->awaited = t;
    status = pm_batch_new(out, 0, 0, err);
  } else if ((status = t->status) != PAIMON_OK) {
    *err = t->error;
  }
  pm_unlock(&p->lock);
  return status;
}

/* A feeder is freed with the task that it feeds. */
static void tap_free(pm_stream *tap) {
  (void)tap;
}

static const pm_live_file *tap_origin(const pm_stream *tap) {
  return ((const feeder *)tap)->origin;
}

static double run_rows(pm_run run) {
  double rows = 0;
  for (size_t i = 0; i < run.count; i++) {
    rows += (double)run.files[i].entry->file.rows;
  }
  return rows;
}

static bool leaves_threads_idle(const pm_pipeline *p) {
  if (task_window(p) == 1 || p->tuning.prefetch_batches > 0 || p->first->next == NULL) {
    return false;
  }
  const task *other = p->first->next;
  while (other != NULL && other->stream == NULL) {
    other = other->next;
  }
  return other == NULL || p->first->was_waited_for;
}

/* Without the memory for them, the merge goes on decoding its runs itself. */
static void add_feeders(pm_pipeline *p, task *t) {
  const pm_run *runs;
  size_t count;
  pm_key_merge *merge = pm_merge_stream_runs(t->stream, &runs, &count);
  double total = 0;
  t->was_examined = true;
  for (size_t i = 0; i < count; i++) {
    total += run_rows(runs[i]);
  }
  const size_t most = PM_MIN(count, (size_t)MOST_FEEDERS);
  if (total < FEWEST_FED_ROWS || most == 0 ||
      (t->feeders = calloc(most, sizeof *t->feeders)) == NULL) {
    return;
  }
  const double budget = (double)PM_MIN((size_t)FEEDER_BUDGET, p->largest_budget);
  for (size_t i = 0; i < count && t->feeder_count < most; i++) {
    const double share = run_rows(runs[i]) / total;
    if (share * MOST_FEEDERS >= 1 && *pm_key_merge_input(merge, i) != NULL) {
      feeder *f = &t->feeders[t->feeder_count++];
      f->tap = (pm_stream){tap_next, tap_free};
      f->task.stream = pm_key_merge_divert(merge, i, &f->tap, tap_origin);
      f->task.fed = t;
      f->pipeline = p;
      f->budget = (size_t)(share * budget) + 1;
    }
  }
  wake_workers(p, p->worker_count);
}

static void empty_task(pm_pipeline *p, task *t) {
  while (t->first != NULL) {
    pm_release(pop(p, t).batch);
  }
  pm_stream_free(t->stream);
}

static void free_task(pm_pipeline *p, task *t) {
  empty_task(p, t);
  for (size_t i = 0; i < t->feeder_count; i++) {
    empty_task(p, &t->feeders[i].task);
  }
  free(t->feeders);
  free(t);
}

/* Takes one step of `t`. The lock is held on entry and on return, but not in between. */
static void step(pm_pipeline *p, task *t) {
  if (t == p->first && !t->was_examined && leaves_threads_idle(p)) {
    add_feeders(p, t);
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
                     t->fed != NULL ? pm_file_stream_origin(t->stream) : NULL};
  } else {
    pm_release(batch);
  }
  if (ended) {
    pm_stream_free(t->stream);
  }
  pm_lock(&p->lock);
  t->running = false;
  p->batch_count -= item == NULL;
  t->status = status;
  t->stream = ended ? NULL : t->stream;
  if (item != NULL) {
    *(t->first == NULL ? &t->first : &t->last->next) = item;
    t->last = item;
    t->size += item->size;
  }
  if (t == p->first && (item != NULL || ended)) {
    pm_wake_one(&p->progress);
  } else if (t->fed != NULL && t->fed->awaited == t && (item != NULL || ended)) {
    t->fed->awaited = NULL;
    pm_wake_one(&p->progress);
    wake_workers(p, 1);
  }
}

static paimon_status work(pm_task *worker, paimon_error *err) {
  (void)err;
  pm_pipeline *p = (pm_pipeline *)worker;
  pm_lock(&p->lock);
  for (task *t; !p->stopping && (t = runnable(p, true)) != NULL;) {
    step(p, t);
  }
  p->busy_workers--;
  pm_unlock(&p->lock);
  return PAIMON_OK;
}

/* If no thread can start, the consumer does all the work. */
static void start_workers(pm_pipeline *p) {
  const size_t wanted = p->wanted_workers;
  paimon_error ignored;
  p->wanted_workers = 0;
  if (p->pool != NULL || pm_pool_new(&p->pool, &ignored) == PAIMON_OK) {
    pm_lock(&p->lock);
    p->worker.run = work;
    p->worker_count = wanted;
    wake_workers(p, wanted);
    p->worker_count = pm_pool_allow_threads(p->pool, PM_TASK_CPU, wanted);
    pm_unlock(&p->lock);
  }
}

/* A failure to make a stream becomes a failed task, so that it is met in its turn. */
static paimon_status add_tasks(pm_pipeline *p, paimon_error *err) {
  while (p->source != NULL && p->task_count < PM_MAX(task_window(p), p->warm_tasks)) {
    task *t = calloc(1, sizeof *t);
    PM_ALLOCATED(t);
    t->status = p->source(&t->stream, p->source_context, &t->error);
    p->source = t->stream == NULL ? NULL : p->source;
    pm_lock(&p->lock);
    *(p->first == NULL ? &p->first : &p->last->next) = t;
    p->last = t;
    p->task_count++;
    wake_workers(p, 1);
    pm_unlock(&p->lock);
  }
  return PAIMON_OK;
}

/* With the lock held: takes a batch from the first task, retires it, or does some work. */
static paimon_status advance(paimon_vector **out, pm_pipeline *p, paimon_error *err) {
  task *head = p->first;
  if (head->first != NULL) {
    *out = pop(p, head).batch;
    wake_if_low(p, head, p->task_budget);
  } else if (head->status != PAIMON_OK) {
    *err = head->error;
    return head->status;
  } else if (head->stream == NULL) {
    p->first = head->next;
    p->task_count--;
    p->warm_tasks = PM_MIN(2 * p->warm_tasks, (size_t)MOST_WARM_TASKS);
    free_task(p, head);
    if (p->task_count >= task_window(p)) {
      wake_workers(p, 1);
    }
  } else if (runnable(p, false) != NULL) {
    p->steps++;
    step(p, runnable(p, false));
  } else if (p->task_budget < p->largest_budget) {
    p->task_budget = PM_MIN(2 * p->task_budget, p->largest_budget);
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
      start_workers(pipeline);
    }
    PM_TRY(add_tasks(pipeline, err));
    if (pipeline->task_count == 0) {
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

void pm_pipeline_free(pm_pipeline *pipeline) {
  /* After fork() the tasks are as the parent's workers left them, so they cannot be touched. */
  if (pipeline == NULL || pm_pool_was_forked(pipeline->pool)) {
    return;
  }
  if (pipeline->pool != NULL) {
    pm_lock(&pipeline->lock);
    pipeline->stopping = true;
    pm_unlock(&pipeline->lock);
    pm_pool_stop(pipeline->pool);
    pm_task_cancel(pipeline->pool, &pipeline->worker);
  }
  for (task *t = pipeline->first, *next; t != NULL; t = next) {
    next = t->next;
    free_task(pipeline, t);
  }
  pm_release(pipeline->pool);
  pm_condition_destroy(&pipeline->progress);
  pm_mutex_destroy(&pipeline->lock);
  free(pipeline);
}
