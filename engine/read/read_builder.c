#include "engine/read/read_builder.h"

#include <inttypes.h>

#include "engine/read/read_schema.h"

static const struct {
  const char *name;
  int64_t initial;
  int64_t most;
} switch_rules[PM_SWITCH_COUNT] = {
    [PAIMON_EXACT_FILTER] = {"PAIMON_EXACT_FILTER", 1, 1},
    [PAIMON_PREFETCH] = {"PAIMON_PREFETCH", 1, 1},
    [PAIMON_PREFETCH_BATCHES] = {"PAIMON_PREFETCH_BATCHES", 0, INT32_MAX},
    [PAIMON_PREFETCH_THREADS] = {"PAIMON_PREFETCH_THREADS", 0, 256},
    [PAIMON_LATE_MATERIALIZATION] = {"PAIMON_LATE_MATERIALIZATION", 1, 1},
    [PAIMON_READ_AHEAD] = {"PAIMON_READ_AHEAD", 1, 1},
    [PAIMON_READ_AHEAD_RANGE_SIZE] = {"PAIMON_READ_AHEAD_RANGE_SIZE", 0, (int64_t)1 << 40},
    [PAIMON_READ_AHEAD_HOLE_SIZE] = {"PAIMON_READ_AHEAD_HOLE_SIZE", 0, (int64_t)1 << 40},
    [PAIMON_READ_AHEAD_BUFFER_SIZE] = {"PAIMON_READ_AHEAD_BUFFER_SIZE", 0, (int64_t)1 << 40},
    [PAIMON_WARM_UP] = {"PAIMON_WARM_UP", PAIMON_WARM_UP_DECODED, PAIMON_WARM_UP_DECODED},
};

/* Stores the reference `shared` in `member`, and releases the object that was there. */
#define REPLACE(member, shared)      \
  do {                               \
    const void *previous = (member); \
    (member) = (shared);             \
    pm_release(previous);            \
  } while (0)

static paimon_status project_all(paimon_read_builder *builder, const paimon_table *table,
                                 paimon_error *err) {
  pm_projection *all;
  PM_TRY(pm_projection_new(&all, table, NULL, table->type->field_count, err));
  REPLACE(builder->projections[PM_BY_POSITIONS], all);
  return PAIMON_OK;
}

paimon_status paimon_read_builder_new(paimon_read_builder **out, const paimon_table *table,
                                      paimon_error *err) {
  paimon_read_builder *builder = *out = calloc(1, sizeof *builder);
  PM_ALLOCATED(builder);
  builder->table = pm_retain(table);
  builder->tally = pm_object_new(sizeof *builder->tally, NULL);
  builder->limit = -1;
  for (size_t i = 0; i < PM_SWITCH_COUNT; i++) {
    builder->switches[i] = switch_rules[i].initial;
  }
  if (builder->tally == NULL || project_all(builder, table, err) != PAIMON_OK) {
    paimon_read_builder_free(builder);
    *out = NULL;
    return pm_no_memory(err);
  }
  return PAIMON_OK;
}

paimon_status pm_builder_derive(paimon_read_builder **out, const paimon_read_builder *base,
                                paimon_error *err) {
  PM_TRY(paimon_read_builder_new(out, base->table, err));
  paimon_read_builder *builder = *out;
  builder->filter = pm_retain(base->filter);
  builder->partitions = pm_retain(base->partitions);
  builder->interrupt = base->interrupt;
  memcpy(builder->switches, base->switches, sizeof builder->switches);
  REPLACE(builder->tally, pm_retain(base->tally));
  return PAIMON_OK;
}

void paimon_read_builder_free(paimon_read_builder *builder) {
  if (builder != NULL) {
    for (size_t i = 0; i < PM_PROJECTION_WAYS; i++) {
      pm_release(builder->projections[i]);
    }
    pm_release(builder->table);
    pm_release(builder->filter);
    pm_release(builder->partitions);
    pm_release(builder->order);
    pm_release(builder->sizer);
    pm_release(builder->tally);
    pm_buffer_release(&builder->buckets);
    free(builder);
  }
}

const paimon_table *paimon_read_builder_table(const paimon_read_builder *builder) {
  return builder->table;
}

const char *paimon_read_builder_table_name(const paimon_read_builder *builder) {
  return builder->table->name;
}

paimon_status pm_builder_take_table(paimon_read_builder *builder, const paimon_table *table,
                                    paimon_error *err) {
  const bool bound = builder->has_projection || builder->filter != NULL ||
                     builder->partitions != NULL || builder->order != NULL;
  paimon_status status = PAIMON_OK;
  if (bound && !pm_type_equal(table->type, builder->table->type)) {
    status = pm_invalid(err,
                        "'%s' has other columns than the builder's projection or filter was "
                        "made for; reopen it before setting those",
                        table->name);
  } else if (!builder->has_projection) {
    status = project_all(builder, table, err);
  }
  if (status != PAIMON_OK) {
    pm_release(table);
    return status;
  }
  REPLACE(builder->table, table);
  return PAIMON_OK;
}

/* ---- Columns ---- */

pm_projection_way pm_builder_way(const paimon_read_builder *builder) {
  pm_projection_way way = PM_BY_SCHEMA;
  while (way > PM_BY_POSITIONS && builder->projections[way] == NULL) {
    way--;
  }
  return way;
}

const paimon_type *paimon_read_builder_read_type(const paimon_read_builder *builder) {
  return builder->projections[pm_builder_way(builder)]->type;
}

void pm_builder_project(paimon_read_builder *builder, pm_projection_way way,
                        const pm_projection *projection) {
  REPLACE(builder->projections[way], projection);
  builder->has_projection |= projection != NULL;
}

static paimon_status project(paimon_read_builder *builder, pm_projection_way way,
                             const size_t *columns, size_t count, paimon_error *err) {
  pm_projection *projection;
  PM_TRY(pm_projection_new(&projection, builder->table, columns, count, err));
  pm_builder_project(builder, way, projection);
  return PAIMON_OK;
}

paimon_status paimon_read_builder_set_projection(paimon_read_builder *builder,
                                                 const size_t *columns, size_t count,
                                                 paimon_error *err) {
  return project(builder, PM_BY_POSITIONS, columns, count, err);
}

paimon_status paimon_read_builder_set_field_names(paimon_read_builder *builder,
                                                  const char *const *names, size_t count,
                                                  paimon_error *err) {
  pm_arena arena = {0};
  pm_columns columns;
  paimon_status status = pm_columns_find(&columns, &arena, builder->table->type,
                                         &(pm_names){(const char **)names, count}, err);
  if (status == PAIMON_OK) {
    status = project(builder, PM_BY_NAMES, columns.items, count, err);
  }
  pm_arena_release(&arena);
  return status;
}

paimon_status paimon_read_builder_set_field_ids(paimon_read_builder *builder, const int32_t *ids,
                                                size_t count, paimon_error *err) {
  size_t *columns = calloc(count + 1, sizeof *columns);
  PM_ALLOCATED(columns);
  paimon_status status;
  for (size_t i = 0; i < count; i++) {
    columns[i] = pm_type_find_id(builder->table->type, ids[i], i == 0 ? 0 : columns[i - 1]);
    if (columns[i] == PM_ABSENT) {
      PM_STEP(pm_fail(err, PAIMON_NOT_FOUND, "there is no column with the id %d", ids[i]));
    }
  }
  status = project(builder, PM_BY_IDS, columns, count, err);

done:
  free(columns);
  return status;
}

paimon_status paimon_read_builder_set_read_schema(paimon_read_builder *builder,
                                                  const struct ArrowSchema *schema,
                                                  paimon_error *err) {
  pm_arena arena = {0};
  const paimon_type *request;
  pm_projection *projection = NULL;
  paimon_status status = PAIMON_OK;
  if (schema != NULL) {
    PM_STEP(pm_request_of_arrow(&request, &arena, schema, err));
    PM_STEP(pm_projection_of_request(&projection, builder->table, request, err));
  }
  pm_builder_project(builder, PM_BY_SCHEMA, projection);

done:
  pm_arena_release(&arena);
  return pm_within(status, err, "the read schema");
}

/* ---- Rows ---- */

void paimon_read_builder_set_filter(paimon_read_builder *builder, const paimon_predicate *filter) {
  REPLACE(builder->filter, pm_retain(filter));
}

static paimon_status test_partition_column(paimon_predicate **out, const paimon_table *table,
                                           paimon_option value, paimon_error *err) {
  const size_t column = pm_type_find_name(table->type, value.key, 0);
  if (column == PM_ABSENT || !pm_table_column_is_plain(table, column) ||
      pm_columns_position(&table->store->schema->partition, table->slots[column]) == PM_ABSENT) {
    return pm_invalid(err, "'%s' has no partition column '%s'", table->name, value.key);
  }
  const bool null = value.value == NULL;
  return paimon_predicate_parse(out, table, value.key, null ? PAIMON_IS_NULL : PAIMON_EQUAL,
                                &value.value, !null, err);
}

paimon_status paimon_read_builder_add_partition(paimon_read_builder *builder,
                                                const paimon_option *values, size_t count,
                                                paimon_error *err) {
  paimon_predicate **tests = calloc(count + 1, sizeof *tests);
  PM_ALLOCATED(tests);
  paimon_predicate *added = NULL;
  paimon_predicate *joined;
  paimon_status status;
  for (size_t i = 0; i < count; i++) {
    PM_STEP(test_partition_column(&tests[i], builder->table, values[i], err));
  }
  PM_STEP(paimon_predicate_and(&added, tests, count, err));
  PM_STEP(pm_filter_unite(&joined, added, builder->partitions, err));
  REPLACE(builder->partitions, joined);

done:
  pm_release(added);
  for (size_t i = 0; i < count; i++) {
    pm_release(tests[i]);
  }
  free(tests);
  return status;
}

static paimon_status refuse_both(paimon_error *err) {
  return pm_invalid(err, "a bucket filter and a shard cannot be set together");
}

paimon_status paimon_read_builder_set_buckets(paimon_read_builder *builder, const int32_t *buckets,
                                              size_t count, paimon_error *err) {
  if (count > 0 && builder->shard_count > 0) {
    return refuse_both(err);
  }
  if (count > 0 &&
      (builder->table->view == PM_VIEW_METADATA || builder->table->store->listing != NULL)) {
    return pm_invalid(err, "'%s' has no buckets", builder->table->name);
  }
  for (size_t i = 0; i < count; i++) {
    if (buckets[i] < 0 && buckets[i] != PM_BUCKET_POSTPONE) {
      return pm_invalid(err, "there is no bucket %d; they count from 0", buckets[i]);
    }
  }
  pm_buffer copy = {0};
  pm_buffer_append(&copy, buckets, count * sizeof *buckets);
  PM_TRY(pm_buffer_check(&copy, err));
  pm_buffer_release(&builder->buckets);
  builder->buckets = copy;
  return PAIMON_OK;
}

paimon_status paimon_read_builder_set_shard(paimon_read_builder *builder, int32_t index,
                                            int32_t count, paimon_error *err) {
  if (builder->buckets.size > 0) {
    return refuse_both(err);
  }
  if (index < 0 || index >= count) {
    return pm_invalid(err, "there is no shard %d of %d; they count from 0", index, count);
  }
  builder->shard = index;
  builder->shard_count = count;
  return PAIMON_OK;
}

void paimon_read_builder_set_limit(paimon_read_builder *builder, int64_t rows) {
  builder->limit = PM_MAX(rows, -1);
}

paimon_status pm_builder_filter(const pm_predicate **out, pm_arena *arena,
                                const paimon_read_builder *builder, paimon_error *err) {
  const pm_predicate *both[] = {builder->filter == NULL ? NULL : builder->filter->root, NULL};
  PM_TRY(pm_filter_check(*out = both[0], builder->table->type, err));
  if (builder->partitions == NULL) {
    return PAIMON_OK;
  }
  PM_TRY(pm_predicate_copy(&both[1], arena, builder->partitions->root, err));
  return pm_predicate_join(out, arena, PM_AND, both, 2, err);
}

/* ---- How to read ---- */

paimon_status paimon_read_builder_set_switch(paimon_read_builder *builder, paimon_read_switch which,
                                             int64_t value, paimon_error *err) {
  if ((size_t)which >= PM_SWITCH_COUNT) {
    return pm_invalid(err, "there is no read switch %d", (int)which);
  }
  if (value < 0 || value > switch_rules[which].most) {
    return pm_invalid(err, "%s is from 0 to %" PRId64 ", not %" PRId64, switch_rules[which].name,
                      switch_rules[which].most, value);
  }
  builder->switches[which] = value;
  return PAIMON_OK;
}

pm_read_tuning pm_builder_tuning(const paimon_read_builder *builder) {
  const int64_t *switches = builder->switches;
  const int64_t warm_up = switches[PAIMON_WARM_UP];
  return (pm_read_tuning){.no_prefetch = switches[PAIMON_PREFETCH] == 0,
                          .no_late_materialization = switches[PAIMON_LATE_MATERIALIZATION] == 0,
                          .no_read_ahead = switches[PAIMON_READ_AHEAD] == 0,
                          .warm_up = warm_up == PAIMON_WARM_UP_NONE  ? PM_WARM_NONE
                                     : warm_up == PAIMON_WARM_UP_RAW ? PM_WARM_RAW
                                                                     : PM_WARM_DECODED,
                          .prefetch_batches = (size_t)switches[PAIMON_PREFETCH_BATCHES],
                          .prefetch_threads = (size_t)switches[PAIMON_PREFETCH_THREADS],
                          .range_size = (uint64_t)switches[PAIMON_READ_AHEAD_RANGE_SIZE],
                          .hole_size = (uint64_t)switches[PAIMON_READ_AHEAD_HOLE_SIZE],
                          .buffer_size = (uint64_t)switches[PAIMON_READ_AHEAD_BUFFER_SIZE]};
}

void paimon_read_builder_set_batch_sizer(paimon_read_builder *builder,
                                         const paimon_batch_sizer *sizer) {
  REPLACE(builder->sizer, pm_retain(sizer));
}

void paimon_read_builder_set_interrupt(paimon_read_builder *builder,
                                       bool (*interrupted)(void *context), void *context) {
  builder->interrupt = (pm_interrupt){interrupted, context};
}

int64_t paimon_read_builder_counter(const paimon_read_builder *builder, paimon_counter counter) {
  return (size_t)counter < PAIMON_COUNTER_COUNT ? builder->tally->counters.values[counter] : 0;
}
