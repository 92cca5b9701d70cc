/* Parquet's split-block Bloom filters. */
#ifndef PAIMON_FORMAT_PARQUET_BLOOM_H
#define PAIMON_FORMAT_PARQUET_BLOOM_H

#include "engine/format/parquet/column.h"

/* Clears `*may_hold` if the chunk's filter has none of the values of `leaf`; NULL is not one. */
paimon_status pm_pq_bloom_test(bool *may_hold, pq_reading *reading, const pq_conversion *conversion,
                               const pm_leaf *leaf, paimon_error *err);

#endif
