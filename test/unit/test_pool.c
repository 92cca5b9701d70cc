/* The thread pool, its parallel loop, and the write's job queue on top of it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/os/system.h"
#include "engine/write/job_queue.h"
#include "test/unit/check.h"

static pm_pool *new_pool(pm_task_kind kind, size_t threads) {
  pm_pool *pool;
  OK(pm_pool_new(&pool, &err));
  assert_int_equal(pm_pool_allow_threads(pool, kind, threads), 0);
  return pool;
}

static paimon_status wait_for_interrupt(paimon_error *error) {
  for (;;) {
    PM_TRY(pm_io_check(error));
    pm_sleep_micros(200);
  }
}

static void wait_for(const atomic_bool *flag) {
  while (!*flag) {
    pm_sleep_micros(200);
  }
}

static bool is_set(void *flag) {
  return *(atomic_bool *)flag;
}

/* ---- Tasks ---- */

typedef struct tree {
  pm_task task;
  pm_pool *pool;
  int depth;
  int leaves;
} tree;

static paimon_status count_leaves(pm_task *task, paimon_error *error) {
  tree *t = (tree *)task;
  tree children[2];
  t->leaves = t->depth == 0;
  for (size_t i = 0; t->depth > 0 && i < 2; i++) {
    const pm_task child = {.run = count_leaves, .kind = i, .starts_tasks = true};
    children[i] = (tree){child, t->pool, t->depth - 1, 0};
    pm_task_start(t->pool, &children[i].task);
  }
  for (size_t i = 0; t->depth > 0 && i < 2; i++) {
    PM_TRY(pm_task_finish(t->pool, &children[i].task, error));
    pm_task_cancel(t->pool, &children[i].task);
    t->leaves += children[i].leaves;
  }
  return PAIMON_OK;
}

static void tasks_wait_for_tasks_with_any_number_of_threads(void **state) {
  (void)state;
  for (size_t threads = 0; threads <= 3; threads++) {
    pm_pool *pool = new_pool(PM_TASK_CPU, threads);
    pm_pool_allow_threads(pool, PM_TASK_BLOCKING, threads);
    tree root = {{.run = count_leaves}, pool, 7, 0};
    pm_task_start(pool, &root.task);
    OK(pm_task_finish(pool, &root.task, &err));
    assert_int_equal(root.leaves, 128);
    pm_task_cancel(pool, &root.task);
    pm_release(pool);
  }
}

typedef struct sleeper {
  pm_task task;
  atomic_bool began;
  bool on_worker;
  bool blocks_signals;
} sleeper;

static paimon_status sleep_until_interrupted(pm_task *task, paimon_error *error) {
  sleeper *s = (sleeper *)task;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  s->blocks_signals = sigismember(&blocked, SIGINT);
  s->on_worker = paimon_os_on_worker_thread();
  s->began = true;
  return wait_for_interrupt(error);
}

static void start_sleeper(sleeper *s, pm_pool *pool, pm_task_kind kind) {
  *s = (sleeper){.task = {.run = sleep_until_interrupted, .kind = kind}};
  pm_task_start(pool, &s->task);
}

static void blocking_tasks_leave_the_cpu_threads_free(void **state) {
  (void)state;
  pm_pool *pool = new_pool(PM_TASK_CPU, 1);
  pm_pool_allow_threads(pool, PM_TASK_BLOCKING, 1);
  sleeper blocking;
  sleeper queued;
  sleeper cpu;
  start_sleeper(&blocking, pool, PM_TASK_BLOCKING);
  start_sleeper(&queued, pool, PM_TASK_BLOCKING);
  start_sleeper(&cpu, pool, PM_TASK_CPU);
  wait_for(&blocking.began);
  wait_for(&cpu.began);
  assert_true(cpu.on_worker && cpu.blocks_signals && !paimon_os_on_worker_thread());
  pm_task_cancel(pool, &queued.task);
  pm_task_cancel(pool, &blocking.task);
  assert_int_equal(blocking.task.status, PAIMON_INTERRUPTED);
  pm_pool_stop(pool);
  assert_int_equal(cpu.task.status, PAIMON_INTERRUPTED);
  assert_false(queued.began);
  pm_release(pool);
}

static void an_interrupted_waiter_leaves_the_task_to_others(void **state) {
  (void)state;
  pm_pool *pool = new_pool(PM_TASK_BLOCKING, 0);
  sleeper s;
  start_sleeper(&s, pool, PM_TASK_BLOCKING);
  const pm_interrupt interrupt = {is_set, &s.began};
  pm_io_watch(&interrupt);
  FAILS(pm_task_finish(pool, &s.task, &err), PAIMON_INTERRUPTED, "interrupted");
  pm_io_watch(NULL);
  assert_false(s.task.done || s.on_worker);
  pm_task_cancel(pool, &s.task);
  pm_release(pool);
}

static bool child_sees_a_fork(const pm_pool *pool) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(pm_pool_was_forked(pool));
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WEXITSTATUS(status) != 0;
}

static void a_fork_matters_only_while_there_are_threads(void **state) {
  (void)state;
  pm_pool *pool = new_pool(PM_TASK_CPU, 1);
  assert_false(child_sees_a_fork(pool));
  sleeper s;
  start_sleeper(&s, pool, PM_TASK_CPU);
  wait_for(&s.began);
  assert_true(child_sees_a_fork(pool));
  assert_false(pm_pool_was_forked(pool));
  pm_task_cancel(pool, &s.task);
  pm_pool_end_threads(pool);
  assert_false(child_sees_a_fork(pool));
  pm_release(pool);
}

/* ---- Loops ---- */

enum { SLOTS = 4 };

/* The sums are not atomic, so they come out wrong if two threads share a slot. */
static paimon_status add_index(void *sums, size_t index, size_t slot, paimon_error *error) {
  if (slot >= SLOTS) {
    return pm_invalid(error, "slot %zu", slot);
  }
  const size_t before = ((size_t *)sums)[slot];
  pm_sleep_micros(1);
  ((size_t *)sums)[slot] = before + index;
  return PAIMON_OK;
}

static void a_loop_visits_each_index_once(void **state) {
  (void)state;
  pm_pool *pools[] = {NULL, new_pool(PM_TASK_CPU, 0), new_pool(PM_TASK_CPU, 8)};
  for (size_t i = 0; i < PM_COUNT(pools); i++) {
    size_t sums[SLOTS] = {0};
    OK(pm_parallel_for(pools[i], (pm_loop){add_index, sums, 201, SLOTS, PM_TASK_CPU}, &err));
    assert_int_equal(sums[0] + sums[1] + sums[2] + sums[3], 100 * 201);
    pm_release(pools[i]);
  }
}

/* Index 1 fails first, index 0 later, and the others last until they are interrupted. */
static paimon_status fail_out_of_order(void *flag, size_t index, size_t slot, paimon_error *error) {
  (void)slot;
  if (index > 1) {
    return wait_for_interrupt(error);
  }
  if (index == 0) {
    wait_for(flag);
    pm_sleep_micros(20000);
    PM_TRY(pm_io_check(error));
  }
  *(atomic_bool *)flag = true;
  return pm_corrupt(error, "index %zu", index);
}

static void a_loop_gives_the_failure_of_the_lowest_index(void **state) {
  (void)state;
  atomic_bool flag = false;
  FAILS(pm_parallel_for(NULL, (pm_loop){fail_out_of_order, &flag, 100, SLOTS, PM_TASK_CPU}, &err),
        PAIMON_CORRUPT, "index 0");
}

static paimon_status block_workers(void *began, size_t index, size_t slot, paimon_error *error) {
  (void)index;
  if (slot == 0) {
    wait_for(began);
    return PAIMON_OK;
  }
  *(atomic_bool *)began = true;
  return wait_for_interrupt(error);
}

static void the_callers_interrupt_reaches_the_workers_of_a_loop(void **state) {
  (void)state;
  atomic_bool began = false;
  const pm_interrupt interrupt = {is_set, &began};
  pm_io_watch(&interrupt);
  FAILS(pm_parallel_for(NULL, (pm_loop){block_workers, &began, 2, 2, PM_TASK_BLOCKING}, &err),
        PAIMON_INTERRUPTED, "interrupted");
  pm_io_watch(NULL);
}

/* ---- The job queue ---- */

typedef struct numbered_job {
  pm_job job;
  size_t *next_number; /* Of its series. */
  size_t number;
} numbered_job;

static paimon_status check_turn(pm_job *job, paimon_error *error) {
  numbered_job *own = (numbered_job *)job;
  return (*own->next_number)++ == own->number ? PAIMON_OK : pm_corrupt(error, "out of turn");
}

static void free_job(pm_job *job) {
  free(job);
}

static void add_job(pm_job_queue *queue, pm_job_series *series, size_t *next, size_t number) {
  numbered_job *added = malloc(sizeof *added);
  *added = (numbered_job){{check_turn, free_job, .bytes = 1 << 20, .series = series}, next, number};
  pm_job_queue_add(queue, &added->job);
}

static void jobs_of_a_series_run_in_order_until_one_fails(void **state) {
  (void)state;
  for (size_t threads = 0; threads <= 3; threads += 3) {
    pm_job_queue queue;
    pm_job_series series[5] = {0};
    size_t next[5] = {0};
    OK(pm_job_queue_init(&queue, threads, &err));
    for (size_t i = 0; i < 1000; i++) {
      add_job(&queue, &series[i % 5], &next[i % 5], i / 5);
      OK(pm_job_queue_reduce(&queue, 20 << 20, &err));
    }
    OK(pm_job_queue_finish(&queue, &err));
    assert_int_equal(next[4], 200);
    add_job(&queue, series, next, 0);
    add_job(&queue, series, next, 201);
    FAILS(pm_job_queue_finish(&queue, &err), PAIMON_CORRUPT, "out of turn");
    assert_int_equal(next[0], 201);
    pm_job_queue_release(&queue);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tasks_wait_for_tasks_with_any_number_of_threads),
      cmocka_unit_test(blocking_tasks_leave_the_cpu_threads_free),
      cmocka_unit_test(an_interrupted_waiter_leaves_the_task_to_others),
      cmocka_unit_test(a_fork_matters_only_while_there_are_threads),
      cmocka_unit_test(a_loop_visits_each_index_once),
      cmocka_unit_test(a_loop_gives_the_failure_of_the_lowest_index),
      cmocka_unit_test(the_callers_interrupt_reaches_the_workers_of_a_loop),
      cmocka_unit_test(jobs_of_a_series_run_in_order_until_one_fails),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
