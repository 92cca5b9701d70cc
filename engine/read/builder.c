#include "engine/read/builder.h"

#include "engine/scan/fallback.h"
#include "engine/scan/follow.h"

static void tally_clear(void *self) {
  (void)self;
}

paimon_status paimon_read_builder_new(paimon_read_builder **out, const paimon_table *table,
                                      paimon_error *err) {
  paimon_read_builder *builder = *out = calloc(1, sizeof *builder);
  PM_ALLOCATED(builder);
  builder->table = pm_retain(table);
  builder->tally = pm_object_new(sizeof *builder->tally, tally_clear);
  for (size_t i = 0; i < table->type->field_count; i++) {
    pm_buffer_append(&builder->projection, &i, sizeof i);
  }
  if (builder->tally == NULL || builder->projection.failed) {
    paimon_read_builder_free(builder);
    *out = NULL;
    return pm_no_memory(err);
  }
  return PAIMON_OK;
}

void paimon_read_builder_free(paimon_read_builder *builder) {
  if (builder != NULL) {
    pm_release(builder->table);
    pm_release(builder->filter);
    pm_release(builder->tally);
    pm_buffer_release(&builder->projection);
    free(builder);
  }
}

paimon_status paimon_read_builder_set_projection(paimon_read_builder *builder,
                                                 const size_t *columns, size_t count,
                                                 paimon_error *err) {
  for (size_t i = 0; i < count; i++) {
    if (columns[i] >= builder->table->type->field_count && columns[i] != PAIMON_ROW_LOCATOR) {
      return pm_invalid(err, "the table has no column at position %zu", columns[i]);
    }
  }
  if (!pm_buffer_reserve(&builder->projection, count * sizeof *columns)) {
    return pm_no_memory(err);
  }
  builder->projection.size = 0;
  pm_buffer_append(&builder->projection, columns, count * sizeof *columns);
  return PAIMON_OK;
}

void paimon_read_builder_set_filter(paimon_read_builder *builder, const paimon_predicate *filter) {
  const paimon_predicate *previous = builder->filter;
  builder->filter = pm_retain(filter);
  pm_release(previous);
}

paimon_status paimon_read_builder_set_shard(paimon_read_builder *builder, int32_t index,
                                            int32_t count, paimon_error *err) {
  if (index < 0 || index >= count) {
    return pm_invalid(err, "there is no shard %d of %d; they count from 0", index, count);
  }
  builder->shard = index;
  builder->shard_count = count;
  return PAIMON_OK;
}

void paimon_read_builder_set_interrupt(paimon_read_builder *builder,
                                       bool (*interrupted)(void *context), void *context) {
  builder->interrupt = (pm_interrupt){interrupted, context};
}

int64_t paimon_read_builder_counter(const paimon_read_builder *builder, paimon_counter counter) {
  return (size_t)counter < PAIMON_COUNTER_COUNT ? builder->tally->counters.values[counter] : 0;
}

/* The builder's filter, as far as it is about the columns of the store's schema. */
static paimon_status store_filter(const pm_predicate **out, pm_arena *arena,
                                  const paimon_read_builder *builder, paimon_error *err) {
  const paimon_table *table = builder->table;
  *out = builder->filter == NULL ? NULL : builder->filter->root;
  PM_TRY(pm_filter_check(*out, table->type, err));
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
                           .shard = builder->shard,
                           .shard_count = builder->shard_count,
                           .counters = &builder->tally->counters,
                           .interrupt = builder->interrupt};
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
    return pm_follow_all(scan, request, pm_predicate_required(filter, 0), err);
  }
  pm_part part = {.kind = PM_PART_GONE,
                  .snapshot = table->store->snapshot,
                  .before = table->since,
                  .lowest_level = table->store->settings.hides_level_zero};
  PM_TRY(pm_follow_part(scan, request, part, err));
  part.kind = PM_PART_NEW;
  return pm_follow_part(scan, request, part, err);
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
  return table->fallback != NULL ? pm_fallback_plan(scan, &request, table->fallback, err)
                                 : pm_scan_add(scan, &request, NULL, err);
}

paimon_status paimon_scan_plan(paimon_scan **out, const paimon_read_builder *builder,
                               paimon_error *err) {
  PM_TRY(pm_scan_new(out, err));
  const paimon_status status =
      pm_store_explain_absence(builder->table->store, plan(*out, builder, err), err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}
