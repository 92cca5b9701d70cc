/* Answers a lone min(x) from the smallest value alone.
 *
 * To xBestIndex, min(x) looks just like sum(x), since SQLite offers no order that puts NULL last.
 * But xFilter can see in the bytecode that the rows go to min() and nowhere else. The engine then
 * searches for the first value in order, as it does for max(x), and SQLite gets that one row. */
#pragma once

#include "ext/plan/plan.h"

/* For xFilter: sets the plan's `found.is_lone_min`. `text` is the plan's idxStr. */
void lone_min_detect(plan *p, const table *t, const char *text);

/* Given a plan that is a lone min(x), makes one whose first row has the answer. That plan ends with
 * a further term, x IS NOT NULL, whose value may be NULL. */
void lone_min_plan(plan *out, const plan *p);
