/* Copies the rows that a filter has kept. If it has kept nearly all, most can be copied in blocks.
 */
#pragma once

#include "engine/data/vector/vector.h"

/* Like pm_vector_append_rows, for at least one row. Each row must be greater than the last. */
paimon_status pm_vector_append_ascending(paimon_vector *vector, const paimon_vector *from,
                                         const uint32_t *rows, size_t count, paimon_error *err);
