/* Runs work on several threads, one Mosaic bucket (a set of columns stored together) per task. */
#pragma once

#include "engine/base/os/system.h"
#include "engine/base/pool.h"

#define PM_MOSAIC_MAX_THREADS 16

/* The threads to use when the user asks for `wanted`, where 0 means one for each processor. */
static inline size_t pm_mosaic_threads(size_t wanted) {
  const size_t threads = wanted == 0 ? pm_cpu_count() : wanted;
  return PM_MIN(threads, (size_t)PM_MOSAIC_MAX_THREADS);
}

/* Calls `run` for each of `count` tasks, in parallel. `bytes` estimates their total work, so that a
 * small job uses fewer than `threads` threads. */
static inline paimon_status pm_mosaic_run(pm_loop_body run, void *context, size_t count,
                                          size_t bytes, size_t threads, paimon_error *err) {
  enum { BYTES_PER_THREAD = 256 << 10 }; /* Less is not worth starting a thread for. */
  const size_t slots = PM_MIN(threads, bytes / BYTES_PER_THREAD);
  return pm_parallel_for(NULL, (pm_loop){run, context, count, slots, PM_TASK_CPU}, err);
}
