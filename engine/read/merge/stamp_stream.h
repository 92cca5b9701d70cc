/* Turns the records of a split into rows of the $changes table, by marking each with its
 * snapshot. */
#pragma once

#include "engine/read/read.h"

/* Wraps `*stream` in a stream that owns it, or frees it on failure. It must be a stream of `read`,
 * which must have `exact_kinds` and output PM_SLOT_KIND. Each batch gains a last column with the
 * snapshot's id, and locators are changed so that they are distinct across snapshots. */
paimon_status pm_stamp_stream(pm_stream **stream, const pm_read *read, pm_stamp stamp,
                              paimon_error *err);
