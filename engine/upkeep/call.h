/* What compaction, expiry and the other upkeep calls share: options, progress and a JSON report. */
#pragma once

#include "engine/base/interrupt.h"
#include "engine/base/json.h"
#include "paimonlite/paimon_upkeep.h"

/* Copies the caller's options. `given` may be NULL, and its `size` may be that of an older or newer
 * release's struct. On failure `*out` has the defaults. */
paimon_status pm_upkeep_accept(paimon_upkeep *out, const paimon_upkeep *given, paimon_error *err);

static inline pm_interrupt pm_upkeep_interrupt(const paimon_upkeep *how) {
  return (pm_interrupt){how->interrupted, how->context};
}

/* Reports progress unless `stage` is NULL, and fails if the caller has asked to stop. */
paimon_status pm_upkeep_step(const paimon_upkeep *how, const char *stage, size_t done, size_t total,
                             paimon_error *err);
/* Moves `text` into `out`, replacing what that held. Leaves `text` released, even on failure. */
paimon_status pm_upkeep_report(paimon_text *out, pm_buffer *text, paimon_error *err);
