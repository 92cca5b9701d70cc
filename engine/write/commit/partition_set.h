/* A set of partitions, which limits how much of a snapshot's manifests a commit must load. */
#pragma once

#include "engine/meta/manifest/entry_names.h"
#include "engine/scan/live.h"

/* A zero-initialised set is empty. */
typedef struct pm_partitions {
  pm_map numbers; /* From a partition to its position in `list`. */
  pm_buffer list; /* Of pm_slice, whose bytes are borrowed. */
} pm_partitions;

paimon_status pm_partitions_add(pm_partitions *partitions, pm_slice partition, paimon_error *err);
void pm_partitions_release(pm_partitions *partitions);
/* Adds to `live` the files that the snapshot has in `partitions`. */
paimon_status pm_live_add_partitions(pm_live *live, const pm_store *store,
                                     const pm_snapshot *snapshot, const pm_partitions *partitions,
                                     paimon_error *err);
