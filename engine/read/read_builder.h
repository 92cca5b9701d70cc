/* The paimon_read_builder of the public API, which collects what a caller wants to read and how. */
#pragma once

#include "engine/read/filter.h"
#include "engine/read/projection.h"
#include "engine/read/table.h"
#include "engine/scan/extremes.h"

enum { PM_SWITCH_COUNT = PAIMON_WARM_UP + 1 };

/* Reference-counted counters, which a builder shares with its readers. */
typedef struct pm_tally {
  pm_object object;
  pm_counters counters;
} pm_tally;

struct paimon_read_builder {
  const paimon_table *table;
  const pm_projection *projections[PM_PROJECTION_WAYS]; /* PM_BY_POSITIONS is never NULL. */
  bool has_projection;                                  /* Whether the caller has set any. */
  const paimon_predicate *filter;
  const paimon_predicate *partitions;
  const struct pm_order *order;
  /* If not NULL, readers give only the rows whose locators lie in these intervals, which may be in
   * any order. They are borrowed until the readers are open. Only the engine sets them. */
  const pm_interval *locators;
  size_t locator_count;
  pm_buffer buckets; /* Of int32_t. */
  int32_t shard;
  int32_t shard_count;
  int64_t limit; /* -1 for none. */
  bool may_stop_early;
  int64_t switches[PM_SWITCH_COUNT];
  const paimon_batch_sizer *sizer;
  pm_interrupt interrupt;
  pm_tally *tally;
};

/* Makes a builder for reading the splits of `base` in another way. It has the same table, filters,
 * switches, interrupt callback and counters, and otherwise the defaults. */
paimon_status pm_builder_derive(paimon_read_builder **out, const paimon_read_builder *base,
                                paimon_error *err);

/* Makes the builder read `table`. It takes over the caller's reference, even on failure. */
paimon_status pm_builder_take_table(paimon_read_builder *builder, const paimon_table *table,
                                    paimon_error *err);

/* Which of the projections that are set is in effect. */
pm_projection_way pm_builder_way(const paimon_read_builder *builder);
/* Sets or clears one of the projections, and takes over the reference to it. */
void pm_builder_project(paimon_read_builder *builder, pm_projection_way way,
                        const pm_projection *projection);

/* Gives the builder's filter combined with its partition filter, checked against the table. The
 * result borrows from `arena` and from the builder's filter. */
paimon_status pm_builder_filter(const pm_predicate **out, pm_arena *arena,
                                const paimon_read_builder *builder, paimon_error *err);
pm_read_tuning pm_builder_tuning(const paimon_read_builder *builder);

/* Turns the builder into a request to plan a scan of its table's store. The result borrows from
 * `arena`, and from the builder's table, filter and counters. */
paimon_status pm_builder_request(pm_scan_request *out, pm_arena *arena,
                                 const paimon_read_builder *builder, paimon_error *err);

/* Whether the builder reads a table's own rows, and its filter tests partition columns at most. All
 * rows of the splits that it plans then pass the filter. */
bool pm_builder_filters_only_partitions(const paimon_read_builder *builder);

/* Gives the extremes of a column over the rows that a reader of `scan` would give, if the manifests
 * can tell (engine/scan/extremes.h). `scan` must have been planned with the builder as it is now.
 * They cannot tell if the filter tests more than partition columns. */
paimon_status pm_builder_extremes(pm_extremes *out, const paimon_read_builder *builder,
                                  const paimon_scan *scan, size_t column, paimon_error *err);

/* Fails unless `split` was planned for the builder's table. */
paimon_status pm_builder_admits(const paimon_read_builder *builder, const paimon_split *split,
                                paimon_error *err);
