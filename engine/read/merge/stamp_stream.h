/* Turns the records of a split into changes. */
#pragma once

#include "engine/read/read.h"

/* Wraps `*stream`, a stream of `read` with exact kinds among its output, and frees it on failure.
 * Batches gain a last column with the snapshot's id, and locators become distinct across snapshots.
 */
paimon_status pm_stamp_stream(pm_stream **stream, const pm_read *read, pm_stamp stamp,
                              paimon_error *err);
