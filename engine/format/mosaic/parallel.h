/* Buckets are independent, so one call can work on several at once. */
#pragma once

#include "engine/base/status.h"

#define PM_MOSAIC_MAX_THREADS 16

/* `worker` tells the threads apart; 0 is the caller's. */
typedef paimon_status (*pm_mosaic_task)(void *context, size_t task, size_t worker,
                                        paimon_error *err);

/* The threads to use when the user asks for `wanted`, where 0 is one for each processor. */
size_t pm_mosaic_threads(size_t wanted);

/* Runs the tasks from 0 to `task_count`, which together handle about `bytes`, on as many of
 * `threads` as that is worth. No thread outlives the call. Starts no task after a failure. */
paimon_status pm_mosaic_run(pm_mosaic_task task, void *context, size_t task_count, size_t bytes,
                            size_t threads, paimon_error *err);
