#include "engine/format/mosaic/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "engine/io/thread.h"

/* Less work than this is done before a thread has started. */
enum { BYTES_PER_THREAD = 256 << 10 };

typedef struct job {
  pm_mosaic_task task;
  void *context;
  size_t task_count;
  atomic_size_t next_task;
  atomic_size_t next_worker;
  atomic_bool failed;
  paimon_error *err;
} job;

size_t pm_mosaic_threads(size_t wanted) {
  cpu_set_t processors;
  if (wanted == 0) {
    wanted = sched_getaffinity(0, sizeof processors, &processors) == 0
                 ? (size_t)CPU_COUNT(&processors)
                 : 1;
  }
  return PM_MIN(wanted, (size_t)PM_MOSAIC_MAX_THREADS);
}

static void work(job *shared, size_t worker) {
  paimon_error err;
  for (size_t task; !shared->failed && (task = shared->next_task++) < shared->task_count;) {
    if (shared->task(shared->context, task, worker, &err) != PAIMON_OK &&
        !atomic_exchange(&shared->failed, true)) {
      *shared->err = err;
    }
  }
}

static void *help(void *argument) {
  job *shared = argument;
  work(shared, ++shared->next_worker);
  return NULL;
}

paimon_status pm_mosaic_run(pm_mosaic_task task, void *context, size_t task_count, size_t bytes,
                            size_t threads, paimon_error *err) {
  job shared = {.task = task, .context = context, .task_count = task_count, .err = err};
  pthread_t helpers[PM_MOSAIC_MAX_THREADS];
  size_t started = 0;
  threads = PM_MIN(threads, PM_MIN(task_count, bytes / BYTES_PER_THREAD));
  /* A thread that cannot start leaves more to the rest. */
  while (started + 1 < threads && pm_thread_start(&helpers[started], help, &shared)) {
    started++;
  }
  work(&shared, 0);
  while (started > 0) {
    pthread_join(helpers[--started], NULL);
  }
  return shared.failed ? err->status : PAIMON_OK;
}
