/* What the engine's own threads have in common. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

/* Signals are the host's, so the thread blocks them. False if it cannot start. */
static inline bool pm_thread_start(pthread_t *out, void *(*run)(void *), void *argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const bool started = pthread_create(out, NULL, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

/* Waits for a signal, but not so long that an interrupt would go unnoticed. */
static inline void pm_wait_briefly(pthread_cond_t *signal, pthread_mutex_t *lock) {
  enum { POLL_NANOS = 10 * 1000 * 1000, SECOND = 1000 * 1000 * 1000 };
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += POLL_NANOS;
  until.tv_sec += until.tv_nsec / SECOND;
  until.tv_nsec %= SECOND;
  pthread_cond_timedwait(signal, lock, &until);
}
