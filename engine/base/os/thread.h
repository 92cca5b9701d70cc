/* Threads, locks and signal masks. Only engine/base/pool.c starts threads. */
#pragma once

#include <pthread.h>

#include "paimonlite/sys/os.h"

typedef pthread_mutex_t pm_mutex;
typedef pthread_cond_t pm_condition;
typedef pthread_once_t pm_once;
typedef pthread_t pm_thread;

/* Static initialisers. A mutex that has one needs neither pm_mutex_init nor pm_mutex_destroy. */
#define PM_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define PM_ONCE_INIT PTHREAD_ONCE_INIT

void pm_mutex_init(pm_mutex *mutex);
void pm_mutex_destroy(pm_mutex *mutex);
void pm_lock(pm_mutex *mutex);
void pm_unlock(pm_mutex *mutex);

void pm_condition_init(pm_condition *condition);
void pm_condition_destroy(pm_condition *condition);
void pm_wait(pm_condition *condition, pm_mutex *mutex);
/* Like pm_wait, but returns within 10 ms, so that the caller can check for an interrupt. */
void pm_wait_briefly(pm_condition *condition, pm_mutex *mutex);
void pm_wake_one(pm_condition *condition);
void pm_wake_all(pm_condition *condition);

/* Calls `run` the first time that any thread comes here with `once`. Others wait for that call. */
void pm_run_once(pm_once *once, void (*run)(void));

/* From now on every fork() calls `lock` before it forks, and `unlock` afterwards in both processes.
 * Without that, a child could inherit a lock whose holder does not exist in it. */
void pm_lock_around_forks(void (*lock)(void), void (*unlock)(void));

/* Starts a thread that blocks every signal, since signals belong to the host program. Returns false
 * if it cannot start. `run` must call pm_thread_mark_worker first. */
bool pm_thread_start(pm_thread *out, void *(*run)(void *argument), void *argument);
/* Makes paimon_os_on_worker_thread true on the calling thread. */
void pm_thread_mark_worker(void);
void pm_thread_join(pm_thread thread);

/* Between these two calls, writing to a closed socket on this thread does not raise SIGPIPE in the
 * host program. Pass the result of the first to the second. */
bool pm_sigpipe_block(void);
void pm_sigpipe_restore(bool was_blocked);
