#include "engine/base/os/thread.h"

#include <signal.h>
#include <time.h>

void pm_mutex_init(pm_mutex *mutex) {
  pthread_mutex_init(mutex, NULL);
}

void pm_mutex_destroy(pm_mutex *mutex) {
  pthread_mutex_destroy(mutex);
}

void pm_lock(pm_mutex *mutex) {
  pthread_mutex_lock(mutex);
}

void pm_unlock(pm_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

void pm_condition_init(pm_condition *condition) {
  pthread_cond_init(condition, NULL);
}

void pm_condition_destroy(pm_condition *condition) {
  pthread_cond_destroy(condition);
}

void pm_wait(pm_condition *condition, pm_mutex *mutex) {
  pthread_cond_wait(condition, mutex);
}

void pm_wait_briefly(pm_condition *condition, pm_mutex *mutex) {
  enum { WAIT_NANOS = 10 * 1000 * 1000, SECOND = 1000 * 1000 * 1000 };
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += WAIT_NANOS;
  until.tv_sec += until.tv_nsec / SECOND;
  until.tv_nsec %= SECOND;
  pthread_cond_timedwait(condition, mutex, &until);
}

void pm_wake_one(pm_condition *condition) {
  pthread_cond_signal(condition);
}

void pm_wake_all(pm_condition *condition) {
  pthread_cond_broadcast(condition);
}

void pm_run_once(pm_once *once, void (*run)(void)) {
  pthread_once(once, run);
}

/* ---- Forks ---- */

void pm_lock_around_forks(void (*lock)(void), void (*unlock)(void)) {
  pthread_atfork(lock, unlock, unlock);
}

static unsigned fork_depth; /* Needs no lock: only a new, single-threaded child changes it. */

static void count_fork(void) {
  fork_depth++;
}

static void watch_forks(void) {
  pthread_atfork(NULL, NULL, count_fork);
}

unsigned paimon_os_fork_depth(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  return fork_depth;
}

/* ---- Threads and their signals ---- */

static _Thread_local bool is_worker;

bool pm_thread_start(pm_thread *out, void *(*run)(void *argument), void *argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const bool started = pthread_create(out, NULL, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

void pm_thread_mark_worker(void) {
  is_worker = true;
}

bool paimon_os_on_worker_thread(void) {
  return is_worker;
}

void pm_thread_join(pm_thread thread) {
  pthread_join(thread, NULL);
}

static sigset_t only_sigpipe(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  return signals;
}

bool pm_sigpipe_block(void) {
  const sigset_t signals = only_sigpipe();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  return sigismember(&before, SIGPIPE);
}

void pm_sigpipe_restore(bool was_blocked) {
  if (!was_blocked) {
    const sigset_t signals = only_sigpipe();
    sigtimedwait(&signals, NULL, &(struct timespec){0}); /* Discards one that is pending. */
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
  }
}
