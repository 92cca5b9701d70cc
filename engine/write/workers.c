#include "engine/write/workers.h"

#include "engine/io/thread.h"

/* Less work than this is not worth a thread. */
enum { SMALL_BYTES = 256 << 10 };

/* Tasks of a running job, on its stack. */
typedef struct pm_offer {
  pm_tasks tasks;
  size_t taken;
  size_t seats;
  size_t busy; /* Threads at work on it. */
  paimon_error failure;
  struct pm_offer *next;
} pm_offer;

/* Called with the lock. */
static void take_tasks(pm_workers *w, pm_offer *offer) {
  const size_t seat = offer->seats++;
  offer->busy++;
  while (offer->taken < offer->tasks.count) {
    const size_t index = offer->taken++;
    paimon_error err;
    pthread_mutex_unlock(&w->lock);
    const paimon_status status = offer->tasks.run(offer->tasks.context, index, seat, &err);
    pthread_mutex_lock(&w->lock);
    if (status != PAIMON_OK) {
      offer->failure = err;
      offer->taken = offer->tasks.count;
    }
  }
  if (--offer->busy == 0 && seat > 0) {
    pthread_cond_broadcast(&w->changed);
  }
}

static paimon_status share(pm_helpers *helpers, pm_tasks tasks, paimon_error *err) {
  pm_workers *w = (pm_workers *)helpers;
  pm_offer offer = {.tasks = tasks};
  pthread_mutex_lock(&w->lock);
  offer.next = w->offers;
  w->offers = &offer;
  pthread_cond_broadcast(&w->changed);
  take_tasks(w, &offer);
  while (offer.busy > 0) {
    pthread_cond_wait(&w->changed, &w->lock);
  }
  pm_offer **link = &w->offers;
  while (*link != &offer) {
    link = &(*link)->next;
  }
  *link = offer.next;
  pthread_mutex_unlock(&w->lock);
  if (offer.failure.status != PAIMON_OK) {
    *err = offer.failure;
  }
  return offer.failure.status;
}

/* Called with the lock. */
static void help_or_wait(pm_workers *w) {
  pm_offer *offer = w->offers;
  while (offer != NULL && (offer->taken == offer->tasks.count || offer->seats == PM_MOST_SEATS)) {
    offer = offer->next;
  }
  if (offer != NULL) {
    take_tasks(w, offer);
  } else {
    pthread_cond_wait(&w->changed, &w->lock);
  }
}

void pm_workers_init(pm_workers *workers, size_t most) {
  *workers = (pm_workers){.helpers = {share}, .most = most, .end = &workers->first};
  pthread_mutex_init(&workers->lock, NULL);
  pthread_cond_init(&workers->changed, NULL);
}

/* Runs a job; if there is none, helps with one or waits for a change. Called with the lock. */
static void work_or_wait(pm_workers *w) {
  pm_job **link = &w->first;
  while (*link != NULL && *(*link)->lane) {
    link = &(*link)->next;
  }
  pm_job *job = *link;
  if (job == NULL) {
    help_or_wait(w);
    return;
  }
  *link = job->next;
  w->end = job->next == NULL ? link : w->end;
  bool *lane = job->lane;
  const size_t bytes = job->bytes;
  const bool wanted = w->failure.status == PAIMON_OK;
  *lane = true;
  pthread_mutex_unlock(&w->lock);
  paimon_error err;
  const paimon_status status = wanted ? job->run(job, &err) : PAIMON_OK;
  job->free(job);
  pthread_mutex_lock(&w->lock);
  if (status != PAIMON_OK && w->failure.status == PAIMON_OK) {
    w->failure = err;
  }
  *lane = false;
  w->bytes -= bytes;
  pthread_cond_broadcast(&w->changed);
}

static void *work(void *context) {
  pm_workers *w = context;
  pthread_mutex_lock(&w->lock);
  while (!w->stopping) {
    work_or_wait(w);
  }
  pthread_mutex_unlock(&w->lock);
  return NULL;
}

/* If no thread starts, the caller does the work. */
static void start_thread(pm_workers *w) {
  pthread_t thread;
  if (pm_buffer_reserve(&w->threads, sizeof thread) && pm_thread_start(&thread, work, w)) {
    pm_buffer_append(&w->threads, &thread, sizeof thread);
  }
}

void pm_workers_add(pm_workers *workers, pm_job *job) {
  job->next = NULL;
  job->bytes = PM_MAX(job->bytes, (size_t)1);
  pthread_mutex_lock(&workers->lock);
  *workers->end = job;
  workers->end = &job->next;
  workers->bytes += job->bytes;
  const bool is_large = workers->bytes >= SMALL_BYTES;
  pthread_cond_broadcast(&workers->changed);
  pthread_mutex_unlock(&workers->lock);
  if (is_large && PM_ITEM_COUNT(workers->threads, pthread_t) < workers->most) {
    start_thread(workers);
  }
}

paimon_status pm_workers_reduce(pm_workers *workers, size_t bytes, paimon_error *err) {
  pthread_mutex_lock(&workers->lock);
  while (workers->bytes > bytes) {
    work_or_wait(workers);
  }
  const paimon_status status = workers->failure.status;
  if (status != PAIMON_OK) {
    *err = workers->failure;
  }
  pthread_mutex_unlock(&workers->lock);
  return status;
}

paimon_status pm_workers_finish(pm_workers *workers, paimon_error *err) {
  const paimon_status status = pm_workers_reduce(workers, 0, err);
  pthread_mutex_lock(&workers->lock);
  workers->stopping = true;
  pthread_cond_broadcast(&workers->changed);
  pthread_mutex_unlock(&workers->lock);
  for (size_t i = 0; i < PM_ITEM_COUNT(workers->threads, pthread_t); i++) {
    pthread_join(PM_ITEMS(workers->threads, pthread_t)[i], NULL);
  }
  workers->threads.size = 0;
  workers->stopping = false;
  return status;
}

void pm_workers_release(pm_workers *workers) {
  paimon_error ignored;
  pthread_mutex_lock(&workers->lock);
  workers->failure.status = PAIMON_INTERRUPTED;
  pthread_mutex_unlock(&workers->lock);
  pm_workers_finish(workers, &ignored);
  pm_buffer_release(&workers->threads);
  pthread_cond_destroy(&workers->changed);
  pthread_mutex_destroy(&workers->lock);
}
