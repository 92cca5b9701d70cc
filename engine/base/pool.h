/* The engine's thread pool. Each reader, write or parallel loop has a pool of its own, so a reader
 * that is open but idle ties up only its own threads, which sleep. Threads start only when tasks
 * are waiting for them, and end with the pool.
 *
 * A thread that needs the result of a task that has not begun runs the task itself. So tasks may
 * wait for other tasks without deadlock, and everything still works if no thread can start.
 *
 * A task on the pool's threads learns that it is cancelled, or the pool stopped, by pm_io_check. */
#pragma once

#include "engine/base/interrupt.h"
#include "engine/base/object.h"

/* A pool is reference-counted (engine/base/object.h) and thread-safe. Cancel every task that was
 * started before the last owner releases the pool. */
typedef struct pm_pool pm_pool;

/* Each kind has its own threads, so that waiting for a server never holds up computing. */
typedef enum pm_task_kind { PM_TASK_CPU, PM_TASK_BLOCKING, PM_TASK_KINDS } pm_task_kind;

/* A new pool starts no threads until pm_pool_allow_threads is called. */
paimon_status pm_pool_new(pm_pool **out, paimon_error *err);
/* Lets up to `most` threads run tasks of `kind`, and starts those that the queued tasks need.
 * Returns how many threads of that kind there are now. */
size_t pm_pool_allow_threads(pm_pool *pool, pm_task_kind kind, size_t most);
/* Waits for the running tasks and ends all threads. The pool then allows none, like a new one. Only
 * one thread at a time may call this, and not from a task. */
void pm_pool_end_threads(pm_pool *pool);
/* Interrupts the tasks that run on the pool's threads, and ends the threads for good. */
void pm_pool_stop(pm_pool *pool);
/* Whether the pool had threads when this process was forked from its parent. The pool and its tasks
 * may then be in any state, and may only be abandoned or released. Accepts NULL. */
bool pm_pool_was_forked(const pm_pool *pool);

/* ---- Tasks ---- */

/* A piece of work. Make it the first member of a struct that holds the work's data, so that `run`
 * can cast `task` to that struct. Set the first three members and zero the rest. */
typedef struct pm_task {
  paimon_status (*run)(struct pm_task *task, paimon_error *err);
  pm_task_kind kind;
  bool starts_tasks; /* Set if `run` starts more tasks. Such tasks get only half the threads. */
  atomic_bool cancelled;
  atomic_bool done; /* Set once `run` has returned. `status` and `error` then hold its result. */
  size_t queued;    /* How many calls of `run` are yet to begin. */
  size_t running;
  struct pm_task *next;
  paimon_status status;
  paimon_error error;
} pm_task;

/* Queues one call of `task->run`. A task may be started again at any time, and several threads may
 * then run it at once. To drain your own queue of jobs with N threads, start one task N times. */
void pm_task_start(pm_pool *pool, pm_task *task);
/* Gives the result of a task that was started at most once. It waits for the task, or runs it here
 * if it has not begun. If this thread is interrupted, the task is left for others to finish. */
paimon_status pm_task_finish(pm_pool *pool, pm_task *task, paimon_error *err);
/* Takes the task off the queue, interrupts its running calls, and waits for them. The task may then
 * be freed. To stop several tasks at the same time, set `cancelled` in all of them first. */
void pm_task_cancel(pm_pool *pool, pm_task *task);

/* Runs queued CPU tasks on this thread, or waits, until `is_over` returns true. `is_over` is called
 * with the pool's lock held, at the start and whenever a task has ended. */
void pm_pool_work_until(pm_pool *pool, bool (*is_over)(void *context), void *context);

/* ---- Parallel loops ---- */

/* Calls that run at the same time have different values of `slot`, so each slot can have its own
 * scratch memory or partial result. Slot 0 is the calling thread's. */
typedef paimon_status (*pm_loop_body)(void *context, size_t index, size_t slot, paimon_error *err);

typedef struct pm_loop {
  pm_loop_body run;
  void *context;
  size_t count;
  size_t slots; /* The most threads that work on the loop, the caller's included; 0 means 1. */
  pm_task_kind kind;
} pm_loop;

/* Calls `run` for each index below `count`, on this thread and on threads of `pool` that are free.
 * If `pool` is NULL, threads are started for this call alone. Returns the failure of the lowest
 * index; a failure interrupts the calls with a higher index, and no more begin. */
paimon_status pm_parallel_for(pm_pool *pool, pm_loop loop, paimon_error *err);
