#include "engine/io/cache/io_pool.h"

#include <unistd.h>

#include "engine/io/thread.h"

enum { FIRST_STRIDE = 1 << 20, STRIDES_IN_MEMORY = 8 };

struct pm_io_pool {
  pm_object object;
  pm_fetch_limits limits;
  pid_t process;
  _Atomic int64_t held;
  _Atomic uint64_t used;
  atomic_bool stopping;
  atomic_size_t thread_count;

  pthread_mutex_t lock; /* Guards what follows, and changes to the state of errands. */
  pthread_cond_t work;
  pthread_cond_t done;
  pm_request *queue;
  size_t unfinished; /* Errands that are queued, or running on our threads. */
  size_t parents;    /* Of the latter, those that have errands. */
  pthread_t threads[];
};

bool pm_io_pool_was_forked(const pm_io_pool *io_pool) {
  return io_pool != NULL && io_pool->thread_count > 0 && getpid() != io_pool->process;
}

void pm_io_pool_stop(pm_io_pool *io_pool) {
  if (io_pool != NULL) {
    pthread_mutex_lock(&io_pool->lock);
    io_pool->stopping = true;
    pthread_cond_broadcast(&io_pool->work);
    pthread_mutex_unlock(&io_pool->lock);
  }
}

static void io_pool_clear(void *self) {
  pm_io_pool *c = self;
  if (pm_io_pool_was_forked(c)) {
    return;
  }
  pm_io_pool_stop(c);
  for (size_t i = 0; i < c->thread_count; i++) {
    pthread_join(c->threads[i], NULL);
  }
  pthread_cond_destroy(&c->work);
  pthread_cond_destroy(&c->done);
  pthread_mutex_destroy(&c->lock);
}

paimon_status pm_io_pool_new(pm_io_pool **out, pm_fetch_limits limits, paimon_error *err) {
  pm_io_pool *c = *out =
      pm_object_new(sizeof *c + limits.threads * sizeof *c->threads, io_pool_clear);
  PM_ALLOCATED(c);
  c->limits = limits;
  pthread_mutex_init(&c->lock, NULL);
  pthread_cond_init(&c->work, NULL);
  pthread_cond_init(&c->done, NULL);
  return PAIMON_OK;
}

const pm_fetch_limits *pm_io_pool_limits(const pm_io_pool *io_pool) {
  return &io_pool->limits;
}

void pm_io_pool_hold(pm_io_pool *io_pool, int64_t bytes) {
  io_pool->held += bytes;
}

uint64_t pm_io_pool_room(const pm_io_pool *io_pool) {
  const uint64_t held = (uint64_t)io_pool->held;
  return io_pool->limits.memory - PM_MIN(held, io_pool->limits.memory);
}

void pm_io_pool_use(pm_io_pool *io_pool, uint64_t bytes) {
  io_pool->used += bytes;
}

uint64_t pm_io_pool_stride(const pm_io_pool *io_pool) {
  const uint64_t used = io_pool->used;
  return PM_MIN(PM_MAX(used, (uint64_t)FIRST_STRIDE),
                io_pool->limits.memory / STRIDES_IN_MEMORY + 1);
}

/* ---- Errands ---- */

typedef struct worker {
  pm_io_pool *io_pool;
  pm_request *errand;
} worker;

static bool should_stop(void *context) {
  const worker *w = context;
  return w->io_pool->stopping || w->errand->cancelled;
}

/* Takes the first errand that may run off the queue. */
static pm_request *take_next(pm_io_pool *c) {
  pm_request **link = &c->queue;
  while (*link != NULL && (*link)->has_requests && 2 * c->parents >= c->limits.threads) {
    link = &(*link)->next;
  }
  pm_request *errand = *link;
  if (errand != NULL) {
    *link = errand->next;
  }
  return errand;
}

static void *work(void *io_pool) {
  pm_io_pool *c = io_pool;
  worker w = {c, NULL};
  const pm_interrupt interrupt = {should_stop, &w};
  pm_io_watch(&interrupt);
  pthread_mutex_lock(&c->lock);
  while (!c->stopping) {
    pm_request *errand = w.errand = take_next(c);
    if (errand == NULL) {
      pthread_cond_wait(&c->work, &c->lock);
      continue;
    }
    errand->state = PM_REQUEST_RUNNING;
    c->parents += errand->has_requests;
    pthread_mutex_unlock(&c->lock);
    errand->status = errand->run(errand, &errand->error);
    pthread_mutex_lock(&c->lock);
    c->parents -= errand->has_requests;
    c->unfinished--;
    errand->state = PM_REQUEST_DONE;
    pthread_cond_broadcast(&c->done);
  }
  pthread_mutex_unlock(&c->lock);
  pm_io_watch(NULL);
  return NULL;
}

void pm_request_start(pm_io_pool *io_pool, pm_request *errand) {
  pthread_mutex_lock(&io_pool->lock);
  if (errand->state == PM_REQUEST_IDLE && io_pool->limits.threads > 0 && !io_pool->stopping) {
    pm_request **link = &io_pool->queue;
    while (*link != NULL) {
      link = &(*link)->next;
    }
    *link = errand;
    errand->next = NULL;
    errand->state = PM_REQUEST_QUEUED;
    const size_t count = io_pool->thread_count;
    if (count == 0) {
      io_pool->process = getpid();
    }
    if (++io_pool->unfinished > count && count < io_pool->limits.threads) {
      io_pool->thread_count += pm_thread_start(&io_pool->threads[count], work, io_pool);
    }
    pthread_cond_signal(&io_pool->work);
  }
  pthread_mutex_unlock(&io_pool->lock);
}

static void unqueue(pm_io_pool *c, pm_request *errand) {
  if (errand->state == PM_REQUEST_QUEUED) {
    pm_request **link = &c->queue;
    while (*link != errand) {
      link = &(*link)->next;
    }
    *link = errand->next;
    c->unfinished--;
    errand->state = PM_REQUEST_IDLE;
  }
}

/* Called with the lock, for an idle errand. */
static paimon_status run_here(pm_io_pool *c, pm_request *errand, paimon_error *err) {
  errand->state = PM_REQUEST_RUNNING;
  pthread_mutex_unlock(&c->lock);
  const paimon_status status = errand->status = errand->run(errand, &errand->error);
  if (status != PAIMON_OK) {
    *err = errand->error;
  }
  pthread_mutex_lock(&c->lock);
  errand->state = status == PAIMON_INTERRUPTED ? PM_REQUEST_IDLE : PM_REQUEST_DONE;
  pthread_cond_broadcast(&c->done);
  return status;
}

paimon_status pm_request_finish(pm_io_pool *io_pool, pm_request *errand, paimon_error *err) {
  while (errand->state != PM_REQUEST_DONE) {
    PM_TRY(pm_io_check(err));
    paimon_status status = PAIMON_OK;
    pthread_mutex_lock(&io_pool->lock);
    unqueue(io_pool, errand);
    if (errand->state == PM_REQUEST_IDLE) {
      status = run_here(io_pool, errand, err);
    } else if (errand->state == PM_REQUEST_RUNNING) {
      pm_wait_briefly(&io_pool->done, &io_pool->lock);
    }
    pthread_mutex_unlock(&io_pool->lock);
    PM_TRY(status);
  }
  if (errand->status != PAIMON_OK) {
    *err = errand->error;
  }
  return errand->status;
}

void pm_request_drop(pm_io_pool *io_pool, pm_request *errand) {
  errand->cancelled = true;
  pthread_mutex_lock(&io_pool->lock);
  unqueue(io_pool, errand);
  while (errand->state == PM_REQUEST_RUNNING) {
    pthread_cond_wait(&io_pool->done, &io_pool->lock);
  }
  pthread_mutex_unlock(&io_pool->lock);
}

/* ---- One wave ---- */

typedef struct visit_errand {
  pm_request errand;
  pm_index_visitor visit;
  void *context;
  size_t index;
} visit_errand;

static paimon_status run_visit(pm_request *errand, paimon_error *err) {
  const visit_errand *v = (visit_errand *)errand;
  return v->visit(v->index, v->context, err);
}

paimon_status pm_fetch_each(size_t count, size_t threads, pm_index_visitor visit, void *context,
                            paimon_error *err) {
  pm_io_pool *io_pool;
  PM_TRY(pm_io_pool_new(&io_pool, (pm_fetch_limits){.threads = threads}, err));
  /* A ring, long enough that a slow visit does not leave the threads idle. */
  const size_t slots = PM_MIN(count, 4 * threads) + 1;
  visit_errand *ring = calloc(slots, sizeof *ring);
  paimon_status status = ring == NULL ? pm_no_memory(err) : PAIMON_OK;
  for (size_t i = 0, started = 0; status == PAIMON_OK && i < count; i++) {
    for (; started < PM_MIN(count, i + slots); started++) {
      ring[started % slots] = (visit_errand){{.run = run_visit}, visit, context, started};
      if (started > i) {
        pm_request_start(io_pool, &ring[started % slots].errand);
      }
    }
    status = pm_request_finish(io_pool, &ring[i % slots].errand, err);
  }
  pm_io_pool_stop(io_pool);
  for (size_t i = 0; ring != NULL && i < slots; i++) {
    pm_request_drop(io_pool, &ring[i].errand);
  }
  pm_release(io_pool);
  free(ring);
  return status;
}
