#include "engine/write/job_queue.h"

/* Less work than this is not worth a thread. */
enum { SMALL_BYTES = 256 << 10 };

/* Queues a job to run. Call with the lock held. `goes_first` is for the next job of a series that
 * has begun. Such a series has a file open, and finishing it first keeps few files open at once. */
static void make_ready(pm_job_queue *queue, pm_job *job, bool goes_first) {
  job->next_ready = NULL;
  if (queue->ready == NULL) {
    queue->ready = queue->last_ready = job;
  } else if (goes_first) {
    job->next_ready = queue->ready;
    queue->ready = job;
  } else {
    queue->last_ready->next_ready = job;
    queue->last_ready = job;
  }
  pm_task_start(queue->pool, &queue->task);
}

static paimon_status run_one_job(pm_task *task, paimon_error *err) {
  pm_job_queue *queue = (pm_job_queue *)task;
  pm_lock(&queue->lock);
  pm_job *job = queue->ready;
  queue->ready = job->next_ready;
  const bool wanted = queue->failure.status == PAIMON_OK;
  pm_unlock(&queue->lock);

  const paimon_status status = wanted ? job->run(job, err) : PAIMON_OK;

  pm_lock(&queue->lock);
  if (status != PAIMON_OK && queue->failure.status == PAIMON_OK) {
    queue->failure = *err;
  }
  if (job->next_in_series != NULL) {
    make_ready(queue, job->next_in_series, true);
  } else {
    job->series->last = NULL;
  }
  pm_unlock(&queue->lock);
  const size_t bytes = job->bytes;
  job->free(job);
  queue->bytes -= bytes;
  return PAIMON_OK;
}

paimon_status pm_job_queue_init(pm_job_queue *queue, size_t threads, paimon_error *err) {
  *queue = (pm_job_queue){.task = {.run = run_one_job, .kind = PM_TASK_CPU}, .threads = threads};
  PM_TRY(pm_pool_new(&queue->pool, err));
  pm_mutex_init(&queue->lock);
  return PAIMON_OK;
}

void pm_job_queue_add(pm_job_queue *queue, pm_job *job) {
  job->next_in_series = NULL;
  job->bytes = PM_MAX(job->bytes, (size_t)1); /* So that 0 bytes means that no job is left. */
  queue->bytes += job->bytes;
  const bool is_large = queue->bytes >= SMALL_BYTES;
  pm_lock(&queue->lock);
  pm_job *previous = job->series->last;
  job->series->last = job;
  if (previous != NULL) {
    previous->next_in_series = job;
  } else {
    make_ready(queue, job, false);
  }
  pm_unlock(&queue->lock);
  if (is_large) {
    pm_pool_allow_threads(queue->pool, PM_TASK_CPU, queue->threads);
  }
}

typedef struct goal {
  const pm_job_queue *queue;
  size_t bytes;
} goal;

static bool is_reached(void *context) {
  const goal *g = context;
  return g->queue->bytes <= g->bytes;
}

paimon_status pm_job_queue_reduce(pm_job_queue *queue, size_t bytes, paimon_error *err) {
  if (queue->bytes > bytes) {
    pm_pool_work_until(queue->pool, is_reached, &(goal){queue, bytes});
  }
  pm_lock(&queue->lock);
  const paimon_status status = queue->failure.status;
  if (status != PAIMON_OK) {
    *err = queue->failure;
  }
  pm_unlock(&queue->lock);
  return status;
}

paimon_status pm_job_queue_finish(pm_job_queue *queue, paimon_error *err) {
  const paimon_status status = pm_job_queue_reduce(queue, 0, err);
  pm_pool_end_threads(queue->pool);
  return status;
}

void pm_job_queue_release(pm_job_queue *queue) {
  if (queue->pool != NULL) {
    paimon_error ignored;
    pm_lock(&queue->lock);
    queue->failure.status = PAIMON_INTERRUPTED;
    pm_unlock(&queue->lock);
    pm_job_queue_finish(queue, &ignored);
    pm_release(queue->pool);
    pm_mutex_destroy(&queue->lock);
  }
}
