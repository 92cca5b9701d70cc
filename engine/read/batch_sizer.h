/* Cutting and joining batches to the size that a paimon_batch_sizer asks for. */
#pragma once

#include "engine/read/read.h"

/* The next batch of `feed`, whose stream gives no empty ones, with the sizer's number of rows; NULL
 * at the end. If `sizer` is NULL or cleared, it has `usual_rows`, and if that is 0 it comes as it
 * is. It is joined only up to about `memory` bytes. */
paimon_status pm_sized_next(paimon_vector **out, pm_feed *feed, const paimon_batch_sizer *sizer,
                            size_t usual_rows, size_t memory, paimon_error *err);
