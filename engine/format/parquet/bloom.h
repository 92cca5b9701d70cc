/* Parquet's split-block Bloom filters. */
#pragma once

#include "engine/format/parquet/column.h"

/* Clears `*may_hold` if the chunk's filter has none of the values of `leaf`; NULL is not one. */
paimon_status pm_pq_bloom_test(bool *may_hold, pq_reading *reading, const pq_conversion *conversion,
                               const pm_leaf *leaf, paimon_error *err);

/* Appends to `hashes` one for each of `count` plain values of `width` bytes, or with their lengths
 * if that is 0. */
void pm_pq_bloom_hash(pm_buffer *hashes, const uint8_t *plain, size_t width, size_t count);
/* Appends a header and a filter that errs about once in a hundred times, if `limit` bytes allow. */
void pm_pq_bloom_put(pm_buffer *out, const pm_buffer *hashes, size_t limit);
