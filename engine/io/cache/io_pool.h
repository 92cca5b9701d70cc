/* Threads that wait for a remote file system, so that many requests are under way at once, and the
 * account of the memory that their results take. Threads start as errands come, and end with the
 * courier. Thread-safe. */
#pragma once

#include "engine/io/fs.h"

typedef struct pm_fetch_limits {
  size_t threads;  /* With 0, an errand is run by the first who needs its result. */
  uint64_t memory; /* For bytes that are fetched before they are read. */
  uint64_t range;  /* The most that one request asks for. */
  uint64_t gap;    /* Unwanted bytes up to this many are fetched, to make one request of two. */
} pm_fetch_limits;

/* Shared (engine/base/object.h). Its errands must be dropped before the last owner lets go. */
typedef struct pm_io_pool pm_io_pool;

paimon_status pm_io_pool_new(pm_io_pool **out, pm_fetch_limits limits, paimon_error *err);
const pm_fetch_limits *pm_io_pool_limits(const pm_io_pool *io_pool);
/* Interrupts every errand, now and from now on. Accepts NULL. */
void pm_io_pool_stop(pm_io_pool *io_pool);
/* Whether its threads are in another process. Nothing may be done with it then. Accepts NULL. */
bool pm_io_pool_was_forked(const pm_io_pool *io_pool);

/* Adds to the bytes that are held, or takes from them. */
void pm_io_pool_hold(pm_io_pool *io_pool, int64_t bytes);
/* How many more may be held. */
uint64_t pm_io_pool_room(const pm_io_pool *io_pool);
/* Notes that bytes were put to use. */
void pm_io_pool_use(pm_io_pool *io_pool, uint64_t bytes);
/* How much to fetch in one go. It grows with use, so that a read which ends early wastes little. */
uint64_t pm_io_pool_stride(const pm_io_pool *io_pool);

typedef enum pm_request_state {
  PM_REQUEST_IDLE,
  PM_REQUEST_QUEUED,
  PM_REQUEST_RUNNING,
  PM_REQUEST_DONE,
} pm_request_state;

/* The first member of its maker's own struct; zero but for the first two members. */
typedef struct pm_request {
  paimon_status (*run)(struct pm_request *errand, paimon_error *err);
  bool has_requests; /* Whether it starts others. Such errands get half of the threads at most. */
  atomic_bool cancelled;
  _Atomic pm_request_state state;
  struct pm_request *next;
  paimon_status status;
  paimon_error error;
} pm_request;

void pm_request_start(pm_io_pool *io_pool, pm_request *errand);
/* Waits for the errand, or runs it here if it has not begun, and gives its result. If this thread
 * is interrupted (pm_io_check), the errand is left for others to finish. */
paimon_status pm_request_finish(pm_io_pool *io_pool, pm_request *errand, paimon_error *err);
/* Makes sure that the errand is not running and never will, by interrupting it if need be. Setting
 * `cancelled` in several beforehand lets them stop side by side. */
void pm_request_drop(pm_io_pool *io_pool, pm_request *errand);

static inline bool pm_request_succeeded(const pm_request *errand) {
  return errand->state == PM_REQUEST_DONE && errand->status == PAIMON_OK;
}

/* Calls `visit` for each index below `count`, on up to `threads` threads and this one. Returns the
 * failure of the lowest index. No thread outlives the call. */
typedef paimon_status (*pm_index_visitor)(size_t index, void *context, paimon_error *err);
paimon_status pm_fetch_each(size_t count, size_t threads, pm_index_visitor visit, void *context,
                            paimon_error *err);
