/* Cuts and joins batches to the size that a paimon_batch_sizer asks for. */
#pragma once

#include "engine/read/read.h"

/* Gives the next batch of `feed`, whose stream must give no empty ones, or NULL at the end. The
 * batch has the sizer's number of rows, or `usual_rows` if `sizer` is NULL or cleared; if that is 0
 * too, batches keep their size. Joining stops early at about `memory` bytes. */
paimon_status pm_sized_next(paimon_vector **out, pm_feed *feed, const paimon_batch_sizer *sizer,
                            size_t usual_rows, size_t memory, paimon_error *err);
