#include "engine/io/courier.h"

#include <unistd.h>

#include "engine/io/thread.h"

enum { FIRST_STRIDE = 1 << 20, STRIDES_IN_MEMORY = 8 };

struct pm_courier {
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
  pm_errand *queue;
  size_t unfinished; /* Errands that are queued, or running on our threads. */
  size_t parents;    /* Of the latter, those that have errands. */
  pthread_t threads[];
};

bool pm_courier_was_forked(const pm_courier *courier) {
  return courier != NULL && courier->thread_count > 0 && getpid() != courier->process;
}

void pm_courier_stop(pm_courier *courier) {
  if (courier != NULL) {
    pthread_mutex_lock(&courier->lock);
    courier->stopping = true;
    pthread_cond_broadcast(&courier->work);
    pthread_mutex_unlock(&courier->lock);
  }
}

static void courier_clear(void *self) {
  pm_courier *c = self;
  if (pm_courier_was_forked(c)) {
    return;
  }
  pm_courier_stop(c);
  for (size_t i = 0; i < c->thread_count; i++) {
    pthread_join(c->threads[i], NULL);
  }
  pthread_cond_destroy(&c->work);
  pthread_cond_destroy(&c->done);
  pthread_mutex_destroy(&c->lock);
}

paimon_status pm_courier_new(pm_courier **out, pm_fetch_limits limits, paimon_error *err) {
  pm_courier *c = *out =
      pm_object_new(sizeof *c + limits.threads * sizeof *c->threads, courier_clear);
  PM_ALLOCATED(c);
  c->limits = limits;
  pthread_mutex_init(&c->lock, NULL);
  pthread_cond_init(&c->work, NULL);
  pthread_cond_init(&c->done, NULL);
  return PAIMON_OK;
}

const pm_fetch_limits *pm_courier_limits(const pm_courier *courier) {
  return &courier->limits;
}

void pm_courier_hold(pm_courier *courier, int64_t bytes) {
  courier->held += bytes;
}

uint64_t pm_courier_room(const pm_courier *courier) {
  const uint64_t held = (uint64_t)courier->held;
  return courier->limits.memory - PM_MIN(held, courier->limits.memory);
}

void pm_courier_use(pm_courier *courier, uint64_t bytes) {
  courier->used += bytes;
}

uint64_t pm_courier_stride(const pm_courier *courier) {
  const uint64_t used = courier->used;
  return PM_MIN(PM_MAX(used, (uint64_t)FIRST_STRIDE),
                courier->limits.memory / STRIDES_IN_MEMORY + 1);
}

/* ---- Errands ---- */

typedef struct worker {
  pm_courier *courier;
  pm_errand *errand;
} worker;

static bool should_stop(void *context) {
  const worker *w = context;
  return w->courier->stopping || w->errand->cancelled;
}

/* Takes the first errand that may run off the queue. */
static pm_errand *take_next(pm_courier *c) {
  pm_errand **link = &c->queue;
  while (*link != NULL && (*link)->has_errands && 2 * c->parents >= c->limits.threads) {
    link = &(*link)->next;
  }
  pm_errand *errand = *link;
  if (errand != NULL) {
    *link = errand->next;
  }
  return errand;
}

static void *work(void *courier) {
  pm_courier *c = courier;
  worker w = {c, NULL};
  const pm_interrupt interrupt = {should_stop, &w};
  pm_io_watch(&interrupt);
  pthread_mutex_lock(&c->lock);
  while (!c->stopping) {
    pm_errand *errand = w.errand = take_next(c);
    if (errand == NULL) {
      pthread_cond_wait(&c->work, &c->lock);
      continue;
    }
    errand->state = PM_ERRAND_RUNNING;
    c->parents += errand->has_errands;
    pthread_mutex_unlock(&c->lock);
    errand->status = errand->run(errand, &errand->error);
    pthread_mutex_lock(&c->lock);
    c->parents -= errand->has_errands;
    c->unfinished--;
    errand->state = PM_ERRAND_DONE;
    pthread_cond_broadcast(&c->done);
  }
  pthread_mutex_unlock(&c->lock);
  pm_io_watch(NULL);
  return NULL;
}

void pm_errand_start(pm_courier *courier, pm_errand *errand) {
  pthread_mutex_lock(&courier->lock);
  if (errand->state == PM_ERRAND_IDLE && courier->limits.threads > 0 && !courier->stopping) {
    pm_errand **link = &courier->queue;
    while (*link != NULL) {
      link = &(*link)->next;
    }
    *link = errand;
    errand->next = NULL;
    errand->state = PM_ERRAND_QUEUED;
    const size_t count = courier->thread_count;
    if (count == 0) {
      courier->process = getpid();
    }
    if (++courier->unfinished > count && count < courier->limits.threads) {
      courier->thread_count += pm_thread_start(&courier->threads[count], work, courier);
    }
    pthread_cond_signal(&courier->work);
  }
  pthread_mutex_unlock(&courier->lock);
}

static void unqueue(pm_courier *c, pm_errand *errand) {
  if (errand->state == PM_ERRAND_QUEUED) {
    pm_errand **link = &c->queue;
    while (*link != errand) {
      link = &(*link)->next;
    }
    *link = errand->next;
    c->unfinished--;
    errand->state = PM_ERRAND_IDLE;
  }
}

/* Called with the lock, for an idle errand. */
static paimon_status run_here(pm_courier *c, pm_errand *errand, paimon_error *err) {
  errand->state = PM_ERRAND_RUNNING;
  pthread_mutex_unlock(&c->lock);
  const paimon_status status = errand->status = errand->run(errand, &errand->error);
  if (status != PAIMON_OK) {
    *err = errand->error;
  }
  pthread_mutex_lock(&c->lock);
  errand->state = status == PAIMON_INTERRUPTED ? PM_ERRAND_IDLE : PM_ERRAND_DONE;
  pthread_cond_broadcast(&c->done);
  return status;
}

paimon_status pm_errand_finish(pm_courier *courier, pm_errand *errand, paimon_error *err) {
  while (errand->state != PM_ERRAND_DONE) {
    PM_TRY(pm_io_check(err));
    paimon_status status = PAIMON_OK;
    pthread_mutex_lock(&courier->lock);
    unqueue(courier, errand);
    if (errand->state == PM_ERRAND_IDLE) {
      status = run_here(courier, errand, err);
    } else if (errand->state == PM_ERRAND_RUNNING) {
      pm_wait_briefly(&courier->done, &courier->lock);
    }
    pthread_mutex_unlock(&courier->lock);
    PM_TRY(status);
  }
  if (errand->status != PAIMON_OK) {
    *err = errand->error;
  }
  return errand->status;
}

void pm_errand_drop(pm_courier *courier, pm_errand *errand) {
  errand->cancelled = true;
  pthread_mutex_lock(&courier->lock);
  unqueue(courier, errand);
  while (errand->state == PM_ERRAND_RUNNING) {
    pthread_cond_wait(&courier->done, &courier->lock);
  }
  pthread_mutex_unlock(&courier->lock);
}

/* ---- One wave ---- */

typedef struct visit_errand {
  pm_errand errand;
  pm_index_visitor visit;
  void *context;
  size_t index;
} visit_errand;

static paimon_status run_visit(pm_errand *errand, paimon_error *err) {
  const visit_errand *v = (visit_errand *)errand;
  return v->visit(v->index, v->context, err);
}

paimon_status pm_fetch_each(size_t count, size_t threads, pm_index_visitor visit, void *context,
                            paimon_error *err) {
  pm_courier *courier;
  PM_TRY(pm_courier_new(&courier, (pm_fetch_limits){.threads = threads}, err));
  /* A ring, long enough that a slow visit does not leave the threads idle. */
  const size_t slots = PM_MIN(count, 4 * threads) + 1;
  visit_errand *ring = calloc(slots, sizeof *ring);
  paimon_status status = ring == NULL ? pm_no_memory(err) : PAIMON_OK;
  for (size_t i = 0, started = 0; status == PAIMON_OK && i < count; i++) {
    for (; started < PM_MIN(count, i + slots); started++) {
      ring[started % slots] = (visit_errand){{.run = run_visit}, visit, context, started};
      if (started > i) {
        pm_errand_start(courier, &ring[started % slots].errand);
      }
    }
    status = pm_errand_finish(courier, &ring[i % slots].errand, err);
  }
  pm_courier_stop(courier);
  for (size_t i = 0; ring != NULL && i < slots; i++) {
    pm_errand_drop(courier, &ring[i].errand);
  }
  pm_release(courier);
  free(ring);
  return status;
}
