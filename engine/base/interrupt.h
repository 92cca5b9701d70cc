/* A caller's way to stop long work. Ask only on the thread that the caller called us on. */
#pragma once

#include "engine/base/status.h"

typedef struct pm_interrupt {
  bool (*interrupted)(void *context); /* May be NULL. */
  void *context;
} pm_interrupt;

static inline paimon_status pm_interrupt_check(const pm_interrupt *interrupt, paimon_error *err) {
  return interrupt->interrupted != NULL && interrupt->interrupted(interrupt->context)
             ? pm_fail(err, PAIMON_INTERRUPTED, "interrupted")
             : PAIMON_OK;
}
