/* What a caller wants to read. */
#pragma once

#include "engine/read/filter.h"
#include "engine/read/projection.h"
#include "engine/read/table.h"

enum { PM_SWITCH_COUNT = PAIMON_WARM_UP + 1 };

/* Counters that a builder shares (engine/base/object.h) with its readers. */
typedef struct pm_tally {
  pm_object object;
  pm_counters counters;
} pm_tally;

struct paimon_read_builder {
  const paimon_table *table;
  const pm_projection *projections[PM_PROJECTION_WAYS]; /* The first is never NULL. */
  bool has_projection;                                  /* Whether the caller has set one. */
  const paimon_predicate *filter;
  const paimon_predicate *partitions;
  const struct pm_order *order;
  pm_buffer buckets; /* Of int32_t. */
  int32_t shard;
  int32_t shard_count;
  int64_t limit; /* -1 for none. */
  int64_t switches[PM_SWITCH_COUNT];
  const paimon_batch_sizer *sizer;
  pm_interrupt interrupt;
  pm_tally *tally;
};

/* Makes the builder read `table`, which it takes over even if it fails. */
paimon_status pm_builder_take_table(paimon_read_builder *builder, const paimon_table *table,
                                    paimon_error *err);

/* The way of the projection that counts. */
pm_projection_way pm_builder_way(const paimon_read_builder *builder);
/* Takes over `projection`. */
void pm_builder_project(paimon_read_builder *builder, pm_projection_way way,
                        const pm_projection *projection);

/* The filter and the partitions together, checked against the table. It borrows from `arena` and
 * from the builder's filter. */
paimon_status pm_builder_filter(const pm_predicate **out, pm_arena *arena,
                                const paimon_read_builder *builder, paimon_error *err);
pm_read_tuning pm_builder_tuning(const paimon_read_builder *builder);

/* The builder's wishes as a request to plan its table's store. It borrows from `arena`, and from
 * the builder's table, filter and tally. */
paimon_status pm_builder_request(pm_scan_request *out, pm_arena *arena,
                                 const paimon_read_builder *builder, paimon_error *err);

/* Whether a reader of `builder` may read `split`; fails if not. */
paimon_status pm_builder_admits(const paimon_read_builder *builder, const paimon_split *split,
                                paimon_error *err);
