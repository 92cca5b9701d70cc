#include "engine/base/pool.h"

#include "engine/base/buffer.h"
#include "engine/base/os/thread.h"

/* The queue and the threads for one kind of task. */
typedef struct group {
  pm_pool *pool;
  pm_condition has_work;
  pm_task *queue;
  size_t most_threads;
  pm_buffer threads; /* An array of pm_thread. */
  size_t demand;     /* Calls of tasks that are queued, or running on these threads. */
  size_t starters;   /* How many of these threads are running a task with `starts_tasks`. */
} group;

struct pm_pool {
  pm_object object;
  atomic_bool stopped;
  atomic_bool has_threads;
  unsigned fork_depth; /* paimon_os_fork_depth() in the process that started the threads. */

  pm_mutex lock; /* Guards the members below, and each task's `queued`, `running` and `next`. */
  pm_condition changed; /* A task has ended, or a CPU task has been queued. */
  bool ending;
  group groups[PM_TASK_KINDS];
};

/* ---- The queues. The caller of these functions holds the pool's lock. ---- */

/* The link that points at `task`; for NULL, the one at the end of the queue. */
static pm_task **link_to(group *g, const pm_task *task) {
  pm_task **link = &g->queue;
  while (*link != task) {
    link = &(*link)->next;
  }
  return link;
}

static void unqueue(pm_pool *pool, pm_task *task, size_t runs) {
  group *g = &pool->groups[task->kind];
  g->demand -= runs;
  task->queued -= runs;
  if (runs > 0 && task->queued == 0) {
    *link_to(g, task) = task->next;
  }
}

/* Runs the task on this thread, releasing the lock meanwhile. If `may_retry`, an interruption is
 * not recorded as the task's result, so another thread can run the task again. */
static paimon_status run_task(pm_pool *pool, pm_task *task, bool may_retry, paimon_error *err) {
  task->running++;
  pm_unlock(&pool->lock);
  const paimon_status status = task->run(task, err);
  pm_lock(&pool->lock);
  task->running--;
  if (status != PAIMON_INTERRUPTED || !may_retry) {
    task->status = status;
    if (status != PAIMON_OK) {
      task->error = *err;
    }
    task->done = true;
  }
  pm_wake_all(&pool->changed);
  return status;
}

/* ---- Threads ---- */

typedef struct worker {
  pm_pool *pool;
  pm_task *task;
} worker;

static bool worker_is_interrupted(void *context) {
  const worker *w = context;
  return w->pool->stopped || w->task->cancelled;
}

static pm_task *next_task(const group *g) {
  pm_task *task = g->queue;
  while (task != NULL && task->starts_tasks && 2 * g->starters >= g->most_threads) {
    task = task->next;
  }
  return task;
}

static void *work(void *context) {
  group *g = context;
  pm_pool *pool = g->pool;
  worker w = {pool, NULL};
  const pm_interrupt interrupt = {worker_is_interrupted, &w};
  pm_thread_mark_worker();
  pm_io_watch(&interrupt);
  pm_lock(&pool->lock);
  while (!pool->ending) {
    w.task = next_task(g);
    if (w.task == NULL) {
      pm_wait(&g->has_work, &pool->lock);
      continue;
    }
    const size_t starters = w.task->starts_tasks ? 1 : 0;
    paimon_error err;
    unqueue(pool, w.task, 1);
    g->demand++;
    g->starters += starters;
    run_task(pool, w.task, false, &err);
    g->starters -= starters;
    g->demand--;
  }
  pm_unlock(&pool->lock);
  pm_io_watch(NULL);
  return NULL;
}

static size_t thread_count(const group *g) {
  return PM_ITEM_COUNT(g->threads, pm_thread);
}

/* The caller holds the lock. If a thread cannot start, the existing ones do its work. */
static void start_threads(pm_pool *pool, group *g) {
  while (!pool->ending && !pool->stopped && thread_count(g) < PM_MIN(g->demand, g->most_threads)) {
    pm_thread thread;
    if (!pool->has_threads) {
      pool->fork_depth = paimon_os_fork_depth();
    }
    if (!pm_buffer_reserve(&g->threads, sizeof thread) || !pm_thread_start(&thread, work, g)) {
      return;
    }
    pm_buffer_append(&g->threads, &thread, sizeof thread);
    pool->has_threads = true;
  }
}

size_t pm_pool_allow_threads(pm_pool *pool, pm_task_kind kind, size_t most) {
  group *g = &pool->groups[kind];
  pm_lock(&pool->lock);
  g->most_threads = most;
  start_threads(pool, g);
  const size_t count = thread_count(g);
  pm_unlock(&pool->lock);
  return count;
}

void pm_pool_end_threads(pm_pool *pool) {
  pm_lock(&pool->lock);
  /* No thread starts from now on, so the lists of threads can be read without the lock. */
  pool->ending = true;
  pm_unlock(&pool->lock);
  for (group *g = pool->groups; g < pool->groups + PM_TASK_KINDS; g++) {
    pm_wake_all(&g->has_work);
    for (size_t i = 0; i < thread_count(g); i++) {
      pm_thread_join(PM_ITEMS(g->threads, pm_thread)[i]);
    }
  }
  pm_lock(&pool->lock);
  for (group *g = pool->groups; g < pool->groups + PM_TASK_KINDS; g++) {
    pm_buffer_release(&g->threads);
    g->most_threads = 0;
  }
  pool->has_threads = false;
  pool->ending = false;
  pm_unlock(&pool->lock);
}

void pm_pool_stop(pm_pool *pool) {
  pool->stopped = true;
  pm_pool_end_threads(pool);
}

bool pm_pool_was_forked(const pm_pool *pool) {
  return pool != NULL && pool->has_threads && pool->fork_depth != paimon_os_fork_depth();
}

static void pool_clear(void *self) {
  pm_pool *pool = self;
  if (pm_pool_was_forked(pool)) {
    return;
  }
  pm_pool_stop(pool);
  for (size_t kind = 0; kind < PM_TASK_KINDS; kind++) {
    pm_condition_destroy(&pool->groups[kind].has_work);
  }
  pm_condition_destroy(&pool->changed);
  pm_mutex_destroy(&pool->lock);
}

paimon_status pm_pool_new(pm_pool **out, paimon_error *err) {
  pm_pool *pool = *out = pm_object_new(sizeof *pool, pool_clear);
  PM_ALLOCATED(pool);
  pm_mutex_init(&pool->lock);
  pm_condition_init(&pool->changed);
  for (size_t kind = 0; kind < PM_TASK_KINDS; kind++) {
    pool->groups[kind].pool = pool;
    pm_condition_init(&pool->groups[kind].has_work);
  }
  return PAIMON_OK;
}

/* ---- Tasks ---- */

void pm_task_start(pm_pool *pool, pm_task *task) {
  group *g = &pool->groups[task->kind];
  pm_lock(&pool->lock);
  if (task->queued++ == 0) {
    task->next = NULL;
    *link_to(g, NULL) = task;
  }
  g->demand++;
  start_threads(pool, g);
  pm_wake_one(&g->has_work);
  if (task->kind == PM_TASK_CPU) {
    pm_wake_all(&pool->changed); /* For pm_pool_work_until. */
  }
  pm_unlock(&pool->lock);
}

paimon_status pm_task_finish(pm_pool *pool, pm_task *task, paimon_error *err) {
  while (!task->done) {
    PM_TRY(pm_io_check(err));
    paimon_status status = PAIMON_OK;
    pm_lock(&pool->lock);
    unqueue(pool, task, task->queued);
    if (task->running > 0) {
      pm_wait_briefly(&pool->changed, &pool->lock);
    } else if (!task->done) {
      status = run_task(pool, task, true, err);
    }
    pm_unlock(&pool->lock);
    PM_TRY(status);
  }
  if (task->status != PAIMON_OK) {
    *err = task->error;
  }
  return task->status;
}

void pm_task_cancel(pm_pool *pool, pm_task *task) {
  task->cancelled = true;
  pm_lock(&pool->lock);
  unqueue(pool, task, task->queued);
  while (task->running > 0) {
    pm_wait(&pool->changed, &pool->lock);
    unqueue(pool, task, task->queued); /* A running call may have queued the task again. */
  }
  pm_unlock(&pool->lock);
}

void pm_pool_work_until(pm_pool *pool, bool (*is_over)(void *context), void *context) {
  pm_lock(&pool->lock);
  while (!is_over(context)) {
    pm_task *task = pool->groups[PM_TASK_CPU].queue;
    if (task == NULL) {
      pm_wait(&pool->changed, &pool->lock);
    } else {
      paimon_error err;
      unqueue(pool, task, 1);
      run_task(pool, task, false, &err);
    }
  }
  pm_unlock(&pool->lock);
}

/* ---- Parallel loops ---- */

typedef struct running_loop {
  pm_task task; /* Queued once for each thread that may help the caller. */
  pm_pool *pool;
  pm_loop loop;
  atomic_size_t next_index;
  atomic_size_t last_slot;
  atomic_size_t end;    /* Indexes from here on are not wanted. A failure lowers it. */
  paimon_error failure; /* This and changes to `end` are guarded by the pool's lock. */
} running_loop;

/* One thread's place in a loop. */
typedef struct loop_position {
  running_loop *loop;
  size_t index;
  const pm_interrupt *outer; /* The thread's interrupt from before it joined the loop, or NULL. */
} loop_position;

static bool position_is_interrupted(void *context) {
  const loop_position *at = context;
  paimon_error ignored;
  return at->index >= at->loop->end ||
         (at->outer != NULL && pm_interrupt_check(at->outer, &ignored) != PAIMON_OK);
}

/* An interrupt stops the whole loop. After any other failure, calls with lower indexes finish. */
static void record_failure(running_loop *r, size_t index, const paimon_error *err) {
  pm_lock(&r->pool->lock);
  if (index < r->end) {
    r->failure = *err;
    r->end = err->status == PAIMON_INTERRUPTED ? 0 : index;
  }
  pm_unlock(&r->pool->lock);
}

static void run_indexes(running_loop *r, size_t slot) {
  loop_position at = {.loop = r};
  const pm_interrupt interrupt = {position_is_interrupted, &at};
  at.outer = pm_io_watch(&interrupt);
  while ((at.index = r->next_index++) < r->end) {
    paimon_error err;
    paimon_status status = pm_io_check(&err);
    if (status == PAIMON_OK) {
      status = r->loop.run(r->loop.context, at.index, slot, &err);
    }
    if (status != PAIMON_OK) {
      err.status = status;
      record_failure(r, at.index, &err);
    }
  }
  pm_io_watch(at.outer);
}

static paimon_status join_loop(pm_task *task, paimon_error *err) {
  (void)err;
  running_loop *r = (running_loop *)task;
  run_indexes(r, ++r->last_slot);
  return PAIMON_OK;
}

/* Waits for the threads that have joined the loop, and lets no other join. */
static void wait_for_loop(running_loop *r) {
  pm_pool *pool = r->pool;
  pm_lock(&pool->lock);
  unqueue(pool, &r->task, r->task.queued);
  while (r->task.running > 0) {
    pm_wait_briefly(&pool->changed, &pool->lock);
    if (r->task.running > 0) {
      paimon_error err;
      pm_unlock(&pool->lock);
      if (pm_io_check(&err) != PAIMON_OK) {
        record_failure(r, 0, &err);
      }
      pm_lock(&pool->lock);
    }
  }
  pm_unlock(&pool->lock);
}

paimon_status pm_parallel_for(pm_pool *pool, pm_loop loop, paimon_error *err) {
  const size_t slots = PM_MIN(loop.slots, loop.count);
  paimon_error ignored;
  pm_pool *own = NULL;
  if (slots <= 1 || (pool == NULL && pm_pool_new(&own, &ignored) != PAIMON_OK)) {
    for (size_t i = 0; i < loop.count; i++) {
      PM_TRY(pm_io_check(err));
      PM_TRY(loop.run(loop.context, i, 0, err));
    }
    return PAIMON_OK;
  }
  if (own != NULL) {
    pool = own;
    pm_pool_allow_threads(own, loop.kind, slots - 1);
  }
  running_loop r = {
      .task = {.run = join_loop, .kind = loop.kind}, .pool = pool, .loop = loop, .end = loop.count};
  for (size_t slot = 1; slot < slots; slot++) {
    pm_task_start(pool, &r.task);
  }
  run_indexes(&r, 0);
  wait_for_loop(&r);
  pm_release(own);
  if (r.failure.status != PAIMON_OK) {
    *err = r.failure;
  }
  return r.failure.status;
}
