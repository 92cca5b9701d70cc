/* Runs jobs on worker threads, and on the caller's whenever it would otherwise wait. Workers start
 * with the first job and end in pm_workers_finish, so an idle write has none. */
#pragma once

#include <pthread.h>

#include "engine/format/writer.h"

/* The first member of its maker's own struct. */
typedef struct pm_job {
  paimon_status (*run)(struct pm_job *job, paimon_error *err);
  void (*free)(struct pm_job *job); /* Called whether it has run or not. */
  size_t bytes;                     /* The memory that it frees. */
  bool *lane; /* Jobs that share this flag run one at a time, in the order of their coming. */
  struct pm_job *next;
} pm_job;

typedef struct pm_workers {
  pm_helpers helpers; /* For jobs: the threads that have none, the caller's included. */
  size_t most;
  pm_buffer threads;    /* Of pthread_t. */
  pthread_mutex_t lock; /* Guards the rest. */
  pthread_cond_t changed;
  struct pm_offer *offers;
  pm_job *first;
  pm_job **end; /* The link that follows the last. */
  size_t bytes; /* Of the jobs that wait or run. */
  bool stopping;
  paimon_error failure; /* The first. Jobs are dropped from then on. */
} pm_workers;

void pm_workers_init(pm_workers *workers, size_t most);
void pm_workers_add(pm_workers *workers, pm_job *job);
/* Works or waits until jobs hold no more than `bytes`. */
paimon_status pm_workers_reduce(pm_workers *workers, size_t bytes, paimon_error *err);
/* The same until no job is left, even if one has failed. */
paimon_status pm_workers_finish(pm_workers *workers, paimon_error *err);
/* Drops the jobs that have not begun, and waits for the others. */
void pm_workers_release(pm_workers *workers);
