/* Finds the files of the partitions that a filter names, without testing every partition. It hashes
 * a partition's values and not its bytes, since writers may encode equal values differently. */
#pragma once

#include "engine/scan/live.h"

/* Hashes the partition, whose type is `row`. Returns false if it has a floating-point or malformed
 * value. `*out` is then a hash of its bytes, which no filter gives. */
bool pm_partition_hash(uint64_t *out, const paimon_type *row, pm_slice partition);

/* Fills the empty `hashes` with the distinct hashes, as uint64_t, of all partitions that can pass
 * `filter`. It stays empty unless the filter lists a few values for every partition column. */
paimon_status pm_partition_hashes_of(pm_buffer *hashes, const pm_schema *schema,
                                     const pm_predicate *filter, paimon_error *err);

/* Files by the hash of their partition. A zeroed one is empty. */
typedef struct pm_partition_index {
  pm_buffer items;
  size_t partition_count; /* The number of distinct hashes. */
} pm_partition_index;

/* Indexes `live`, which must outlive the index. The index stays empty if some partition cannot be
 * hashed. */
paimon_status pm_partition_index_build(pm_partition_index *out, const pm_live *live,
                                       const paimon_type *row, paimon_error *err);
/* Appends to `files`, as pm_live_file, those whose partitions have this hash. */
void pm_partition_index_find(pm_buffer *files, const pm_partition_index *index, uint64_t hash);
void pm_partition_index_release(pm_partition_index *index);
