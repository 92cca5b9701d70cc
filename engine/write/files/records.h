/* Reads files back, in the shape that a data writer takes. */
#pragma once

#include "engine/meta/manifest/entry_names.h"
#include "engine/read/merge/visit.h"

/* A read of the schema's columns, and of the two more that a primary key or row tracking adds. */
paimon_status pm_read_records(pm_read *out, pm_arena *arena, const pm_store *store,
                              paimon_error *err);

/* The files that a snapshot has in a set of partitions. */
typedef struct pm_partitions {
  pm_map numbers; /* To positions in `list`. */
  pm_buffer list; /* Of pm_slice, whose bytes are borrowed. */
} pm_partitions;

paimon_status pm_partitions_add(pm_partitions *partitions, pm_slice partition, paimon_error *err);
void pm_partitions_release(pm_partitions *partitions);
paimon_status pm_live_add_partitions(pm_live *live, const pm_store *store,
                                     const pm_snapshot *snapshot, const pm_partitions *partitions,
                                     paimon_error *err);
