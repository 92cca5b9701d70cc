/* The partitions that the option scan.partitions chooses, as Java's Flink source reads it.
 *
 * Its value is one of these:
 * - "day=1,hour=2;day=3,hour=4" lists partitions. A column that is left out stands for NULL.
 * - "max_pt()" and "max_two_pt()" choose the one or two greatest partitions that have files.
 * - "day=max_pt()" chooses all that share those leading columns with the greatest. */
#pragma once

#include "engine/meta/store.h"

typedef struct pm_chosen_partitions {
  const paimon_type *columns; /* NULL if every partition is chosen. */
  pm_slice *rows; /* The chosen partitions. Only their first `compared` columns matter. */
  size_t count;
  size_t compared;
} pm_chosen_partitions;

/* Whether scan.partitions is set for `store`. */
bool pm_chooses_partitions(const pm_store *store);

/* The result lives in `arena`. For max_pt(), it looks at the files of the store's snapshot. */
paimon_status pm_chosen_partitions_init(pm_chosen_partitions *out, pm_arena *arena,
                                        const pm_store *store, paimon_error *err);
bool pm_chosen_partitions_have(const pm_chosen_partitions *chosen, pm_slice partition);

/* Orders two partitions by the first `count` of `columns`, with NULL first. */
int pm_partition_compare(const paimon_type *columns, size_t count, pm_slice a, pm_slice b);
