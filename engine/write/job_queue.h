/* Runs the jobs of a write on a thread pool, and counts the memory that they hold. The caller's
 * thread runs jobs too, whenever it would otherwise wait. Threads start once there is enough work
 * and end in pm_job_queue_finish, so a write has none between its commits. */
#pragma once

#include "engine/base/os/thread.h"
#include "engine/base/pool.h"

/* Jobs of one series run one at a time, in the order in which they were added. Starts zeroed. */
typedef struct pm_job_series {
  struct pm_job *last; /* NULL once all its jobs have ended. */
} pm_job_series;

/* Embed this at the start of a larger struct, and set `run`, `free`, `bytes` and `series`. */
typedef struct pm_job {
  paimon_status (*run)(struct pm_job *job, paimon_error *err);
  void (*free)(struct pm_job *job); /* Called whether the job has run or not. */
  size_t bytes;                     /* The memory that `free` gives back. */
  pm_job_series *series;
  struct pm_job *next_in_series;
  struct pm_job *next_ready;
} pm_job;

typedef struct pm_job_queue {
  pm_task task;  /* Runs one job. It is started once for each job that becomes ready. */
  pm_pool *pool; /* Jobs may run parallel loops on it. */
  size_t threads;
  atomic_size_t bytes; /* The memory held by the jobs that wait or run. */

  pm_mutex lock; /* Guards what follows, and the series. */
  pm_job *ready; /* The jobs that wait only for a thread. */
  pm_job *last_ready;
  paimon_error failure; /* The first failure. After it, jobs are freed without being run. */
} pm_job_queue;

paimon_status pm_job_queue_init(pm_job_queue *queue, size_t threads, paimon_error *err);
void pm_job_queue_add(pm_job_queue *queue, pm_job *job);
/* Runs jobs, or waits, until the jobs hold no more than `bytes`. Returns the first failure. */
paimon_status pm_job_queue_reduce(pm_job_queue *queue, size_t bytes, paimon_error *err);
/* Runs jobs, or waits, until none is left, even if one has failed. Returns the first failure. */
paimon_status pm_job_queue_finish(pm_job_queue *queue, paimon_error *err);
/* Drops the jobs that have not begun, and waits for the others. Accepts a zeroed queue. */
void pm_job_queue_release(pm_job_queue *queue);
