/* The buckets of a Mosaic file are independent, so one call can work on several at once. */
#pragma once

#include "engine/base/os/system.h"
#include "engine/base/pool.h"

#define PM_MOSAIC_MAX_THREADS 16

/* The threads to use when the user asks for `wanted`, where 0 means one for each processor. */
static inline size_t pm_mosaic_threads(size_t wanted) {
  const size_t threads = wanted == 0 ? pm_cpu_count() : wanted;
  return PM_MIN(threads, (size_t)PM_MOSAIC_MAX_THREADS);
}

/* Runs a parallel loop whose `count` calls together handle about `bytes`, on as many of `threads`
 * as that much work is worth. */
static inline paimon_status pm_mosaic_run(pm_loop_body run, void *context, size_t count,
                                          size_t bytes, size_t threads, paimon_error *err) {
  enum { BYTES_PER_THREAD = 256 << 10 }; /* Less work is done before a thread has started. */
  const size_t slots = PM_MIN(threads, bytes / BYTES_PER_THREAD);
  return pm_parallel_for(NULL, (pm_loop){run, context, count, slots, PM_TASK_CPU}, err);
}
