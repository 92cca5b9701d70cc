/* Lets a caller stop long work. */
#pragma once

#include "engine/base/status.h"

/* A callback that returns true to stop the work. Call it only on the thread that supplied it. */
typedef struct pm_interrupt {
  bool (*interrupted)(void *context); /* May be NULL. */
  void *context;
} pm_interrupt;

static inline paimon_status pm_interrupt_check(const pm_interrupt *interrupt, paimon_error *err) {
  if (interrupt->interrupted != NULL && interrupt->interrupted(interrupt->context)) {
    return pm_fail(err, PAIMON_INTERRUPTED, "interrupted");
  }
  return PAIMON_OK;
}

/* Sets the callback that pm_io_check calls on this thread, or none if NULL. Returns the previous
 * one, for the caller to restore. This way even code that is passed no pm_interrupt, such as a
 * request to a server, can be stopped. */
const pm_interrupt *pm_io_watch(const pm_interrupt *interrupt);
/* Checks this thread's current interrupt. Code that waits calls this every few milliseconds. */
paimon_status pm_io_check(paimon_error *err);
