/* Plans the scan that a read builder describes. */
#include "engine/read/read_builder.h"
#include "engine/scan/fallback.h"
#include "engine/scan/follow.h"
#include "engine/scan/startup.h"

/* Gives the part of the builder's filter that tests columns of the store's schema. */
static paimon_status store_filter(const pm_predicate **out, pm_arena *arena,
                                  const paimon_read_builder *builder, paimon_error *err) {
  const paimon_table *table = builder->table;
  PM_TRY(pm_builder_filter(out, arena, builder, err));
  if (table->view == PM_VIEW_ROWS) {
    return PAIMON_OK;
  }
  size_t *columns = PM_NEW(arena, size_t, table->type->field_count);
  PM_ALLOCATED(columns);
  for (size_t i = 0; i < table->type->field_count; i++) {
    const bool stored = pm_table_column_is_plain(table, i) &&
                        table->slots[i] < table->store->schema->row->field_count;
    columns[i] = stored ? table->slots[i] : PM_ABSENT;
  }
  return pm_predicate_remap(out, arena, *out, columns, err);
}

paimon_status pm_builder_request(pm_scan_request *out, pm_arena *arena,
                                 const paimon_read_builder *builder, paimon_error *err) {
  const paimon_table *table = builder->table;
  *out = (pm_scan_request){.store = table->store,
                           .top_level_only = table->view == PM_VIEW_READ_OPTIMIZED,
                           .bucket_count = PM_ITEM_COUNT(builder->buckets, int32_t),
                           .shard = builder->shard,
                           .shard_count = builder->shard_count,
                           .counters = &builder->tally->counters,
                           .interrupt = builder->interrupt};
  if (out->bucket_count > 0) {
    PM_ALLOCATED(out->buckets = pm_arena_copy(arena, builder->buckets.data, builder->buckets.size));
  }
  return store_filter(&out->filter, arena, builder, err);
}

static paimon_status plan_changes(paimon_scan *scan, const pm_scan_request *request,
                                  const paimon_read_builder *builder, paimon_error *err) {
  const paimon_table *table = builder->table;
  const pm_predicate *filter = builder->filter == NULL ? NULL : builder->filter->root;
  if (pm_predicate_is_false(filter)) {
    return PAIMON_OK;
  }
  if (table->since == NULL) {
    int64_t first;
    PM_TRY(pm_startup_of_query(&first, &scan->arena, table->store, err));
    return pm_follow_all(scan, request, first, pm_predicate_required(filter, 0), err);
  }
  pm_file_set part = {.kind = PM_SET_GONE,
                      .snapshot = table->store->snapshot,
                      .before = table->since,
                      .lowest_level = table->store->settings.hides_level_zero};
  PM_TRY(pm_follow_files(scan, request, part, err));
  part.kind = PM_SET_NEW;
  return pm_follow_files(scan, request, part, err);
}

/* Whether the filter is only on partition columns, so that all rows of a planned split pass. */
static bool tests_only_partitions(const pm_predicate *filter, const paimon_table *table) {
  if (filter != NULL && filter->node == PM_LEAF) {
    return pm_columns_position(&table->store->schema->partition,
                               table->slots[filter->leaf.column]) != PM_ABSENT;
  }
  bool only = true;
  for (size_t i = 0; only && filter != NULL && i < filter->child_count; i++) {
    only = tests_only_partitions(filter->children[i], table);
  }
  return only;
}

/* Drops the later splits if the manifests show that the earlier ones have `limit` rows. */
static void apply_limit(paimon_scan *scan, const paimon_read_builder *builder) {
  const pm_predicate *filter = builder->filter == NULL ? NULL : builder->filter->root;
  if (builder->limit < 0 || builder->order != NULL || !pm_table_shows_rows(builder->table) ||
      !tests_only_partitions(filter, builder->table)) {
    return;
  }
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  size_t kept = 0;
  for (int64_t rows = 0; kept < count && rows < builder->limit; kept++) {
    bool whole;
    rows += pm_split_sure_rows(splits[kept], &whole);
  }
  for (size_t i = kept; i < count; i++) {
    pm_count_skipped_split(&builder->tally->counters, splits[i]);
  }
  scan->splits.size = kept * sizeof *splits;
}

static paimon_status plan(paimon_scan *scan, const paimon_read_builder *builder,
                          paimon_error *err) {
  const paimon_table *table = builder->table;
  if (table->view == PM_VIEW_METADATA) {
    PM_TRY(pm_hold(&scan->stores, pm_retain(table->store), err));
    return builder->shard == 0 ? pm_scan_add_split(scan, table->store, NULL, 0, err) : PAIMON_OK;
  }
  pm_scan_request request;
  PM_TRY(pm_builder_request(&request, &scan->arena, builder, err));
  if (table->view == PM_VIEW_CHANGES) {
    return plan_changes(scan, &request, builder, err);
  }
  PM_TRY(table->fallback != NULL ? pm_fallback_plan(scan, &request, table->fallback, err)
                                 : pm_scan_add(scan, &request, NULL, err));
  apply_limit(scan, builder);
  return PAIMON_OK;
}

paimon_status paimon_scan_plan(paimon_scan **out, const paimon_read_builder *builder,
                               paimon_error *err) {
  PM_TRY(pm_scan_new(out, err));
  const paimon_status status = pm_release_if_failed(out, plan(*out, builder, err));
  return pm_store_explain_absence(builder->table->store, status, err);
}

bool pm_builder_filters_only_partitions(const paimon_read_builder *builder) {
  const pm_predicate *filter = builder->filter == NULL ? NULL : builder->filter->root;
  return builder->table->view == PM_VIEW_ROWS && tests_only_partitions(filter, builder->table);
}

paimon_status pm_builder_extremes(pm_extremes *out, const paimon_read_builder *builder,
                                  const paimon_scan *scan, size_t column, paimon_error *err) {
  const paimon_table *table = builder->table;
  *out = (pm_extremes){0};
  if (column >= table->type->field_count || builder->limit >= 0 || builder->order != NULL ||
      !pm_builder_filters_only_partitions(builder)) {
    return PAIMON_OK;
  }
  return pm_scan_extremes(out, scan, table->store, table->slots[column], err);
}

paimon_status pm_builder_admits(const paimon_read_builder *builder, const paimon_split *split,
                                paimon_error *err) {
  const paimon_table *table = builder->table;
  return split->store == table->store || split->store == table->fallback ||
                 split->scan->planned_for == table->store
             ? PAIMON_OK
             : pm_invalid(err, "a split comes from another paimon_table");
}
