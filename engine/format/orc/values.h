/* Decodes an ORC column's streams into vectors. The streams hold no NULLs; column.c adds those. */
#pragma once

#include "engine/format/orc/column.h"

/* Reads `count` scalars into a new vector with room for `capacity`. The caller releases `*out`
 * after a failure too. */
paimon_status pm_orc_read_scalars(paimon_vector **out, pm_orc_column *column, size_t count,
                                  size_t capacity, paimon_error *err);

/* Reads `count` lengths, and stores their running totals after `offsets[0]`, which must be set. */
paimon_status pm_orc_read_offsets(int32_t *offsets, pm_orc_reading *reading,
                                  pm_orc_decoder *lengths, size_t count, paimon_error *err);
