/* Tests and writes Parquet's split-block Bloom filters. */
#pragma once

#include "engine/format/parquet/column.h"

/* Clears `*may_hold` if the Bloom filter has none of the non-NULL values that `leaf` accepts. */
paimon_status pm_pq_bloom_test(bool *may_hold, pq_reading *reading, const pq_conversion *conversion,
                               const pm_leaf *leaf, paimon_error *err);

/* Appends the hash of each of `count` plain values to `hashes`. A `width` of 0 means that each
 * value starts with its length. */
void pm_pq_bloom_hash(pm_buffer *hashes, const uint8_t *plain, size_t width, size_t count);
/* Appends a header and a filter, with about 1% false positives if `limit` bytes allow that. */
void pm_pq_bloom_put(pm_buffer *out, const pm_buffer *hashes, size_t limit);
