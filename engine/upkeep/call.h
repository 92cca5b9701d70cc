/* The caller's side of an upkeep call: its options, its progress and its report. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/interrupt.h"
#include "paimonlite/paimon_upkeep.h"

/* Copies what a caller of any release gave, which may be NULL. On failure `*out` is the default. */
paimon_status pm_upkeep_accept(paimon_upkeep *out, const paimon_upkeep *given, paimon_error *err);

static inline pm_interrupt pm_upkeep_interrupt(const paimon_upkeep *how) {
  return (pm_interrupt){how->interrupted, how->context};
}

/* Tells the caller how far the work is, unless `stage` is NULL, and fails if they want it stopped.
 */
paimon_status pm_upkeep_step(const paimon_upkeep *how, const char *stage, size_t done, size_t total,
                             paimon_error *err);
/* Hands `text` over as a report. */
paimon_status pm_upkeep_report(paimon_text *out, pm_buffer *text, paimon_error *err);
