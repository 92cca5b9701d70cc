/* What a caller wants to read. */
#ifndef PAIMON_READ_BUILDER_H
#define PAIMON_READ_BUILDER_H

#include "engine/read/filter.h"
#include "engine/read/table.h"

/* Counters that a builder shares (engine/base/object.h) with its readers. */
typedef struct pm_tally {
  pm_object object;
  pm_counters counters;
} pm_tally;

struct paimon_read_builder {
  const paimon_table *table;
  pm_buffer projection; /* Of size_t. */
  const paimon_predicate *filter;
  int32_t shard;
  int32_t shard_count;
  pm_interrupt interrupt;
  pm_tally *tally;
};

/* The builder's wishes as a request to plan its table's store. It borrows from `arena`, and from
 * the builder's table, filter and tally. */
paimon_status pm_builder_request(pm_scan_request *out, pm_arena *arena,
                                 const paimon_read_builder *builder, paimon_error *err);

#endif
