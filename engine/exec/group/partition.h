/* Keeps a table of groups within the memory budget, and merges the tables of several threads. Both
 * divide groups into partitions by their keys, so that each partition can be finished by itself. */
#pragma once

#include "engine/exec/group/table.h"
#include "engine/io/spill_file.h"

enum { PM_PARTITION_BITS = 6, PM_PARTITIONS = 1 << PM_PARTITION_BITS };

/* The groups that one thread has gathered, in memory and on disk. A key may be in both, and on disk
 * several times. */
typedef struct pm_group_store {
  pm_group_table table;
  paimon_reservation memory;
  size_t level; /* How often its groups have been partitioned before they came here. */
  pm_spill_file file;
  size_t rows_to_keep_apart;       /* How many more rows go to the file without being combined. */
  pm_buffer blocks[PM_PARTITIONS]; /* Of pm_spilled: batches of partial groups. */

  /* While the table is being partitioned: its group numbers in the order of their partitions, and
   * where each partition starts. */
  uint32_t *listed;
  size_t starts[PM_PARTITIONS + 1];
} pm_group_store;

paimon_status pm_group_store_new(pm_group_store **out, const pm_grouping *grouping, size_t level,
                                 paimon_error *err);
/* Accepts NULL. */
void pm_group_store_free(pm_group_store *store);

/* Call it after each addition to the table. It reserves the table's memory, or else spills it. */
paimon_status pm_group_store_fit(pm_group_store *store, paimon_error *err);

/* Merges the groups of `count` stores, at least one, and pushes the finished groups to `next`. Call
 * it on the query's own thread. The stores can then only be freed. */
paimon_status pm_group_stores_finish(pm_group_store **stores, size_t count, pm_operator *next,
                                     paimon_error *err);
