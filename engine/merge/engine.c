/* Runs a merge engine. First the engine plans what each record does to its key's row, and then each
 * column is merged by that plan. */
#include "engine/merge/engine_kind.h"

#define DECLARE(id, name, flags) extern const pm_engine_kind pm_##id##_engine;
#define ADDRESS(id, name, flags) &pm_##id##_engine,
PM_MERGE_ENGINES(DECLARE)
static const pm_engine_kind *const engine_kinds[] = {PM_MERGE_ENGINES(ADDRESS)};

static paimon_status read_engine(const pm_engine **out, pm_arena *arena, const pm_schema *schema,
                                 const pm_options *options, bool as_java_2_0, paimon_error *err) {
  *out = NULL;
  const int index = pm_merge_engine_index(options);
  if (index < 0) {
    return pm_unsupported(err, "unknown merge-engine '%s'",
                          pm_opt_given(options, PM_OPT_MERGE_ENGINE));
  }
  pm_engine *engine = PM_NEW(arena, pm_engine, 1);
  PM_ALLOCATED(engine);
  *engine = (pm_engine){.kind = engine_kinds[index],
                        .flags = pm_merge_engine_flags(options),
                        .schema = schema,
                        .as_java_2_0 = as_java_2_0};
  PM_TRY(pm_opt_flag(&engine->ignore_delete, options, PM_OPT_IGNORE_DELETE, err));
  if (engine->kind->read_rules != NULL) {
    PM_ALLOCATED(engine->rules = PM_NEW(arena, pm_column_rule, schema->row->field_count));
    for (size_t c = 0; c < schema->row->field_count; c++) {
      engine->rules[c].key = pm_columns_position(&schema->primary_key, c) != PM_ABSENT;
      engine->rules[c].sequence_group = PM_ABSENT;
    }
    PM_TRY(engine->kind->read_rules(engine, arena, options, err));
  }
  *out = engine;
  return PAIMON_OK;
}

paimon_status pm_engine_new(const pm_engine **out, pm_arena *arena, const pm_schema *schema,
                            const pm_options *options, paimon_error *err) {
  return read_engine(out, arena, schema, options, false, err);
}

paimon_status pm_engine_of_store(const pm_engine **out, pm_arena *arena, const pm_store *store,
                                 paimon_error *err) {
  return read_engine(out, arena, store->schema, &store->options,
                     pm_snapshot_merges_as_java_2_0(store->snapshot), err);
}

bool pm_engine_has(const pm_engine *engine, pm_merge_flag flag) {
  return (engine->flags & flag) != 0;
}

bool pm_engine_can_delete(const pm_engine *engine) {
  bool removes = pm_engine_has(engine, PM_MERGE_KEEPS_LAST) || engine->remove_on_delete;
  for (size_t i = 0; i < engine->sequence_group_count; i++) {
    removes |= engine->sequence_groups[i].removes_row;
  }
  return removes;
}

bool pm_engine_orders_by(const pm_engine *engine, size_t column) {
  const size_t group = engine->rules == NULL ? PM_ABSENT : engine->rules[column].sequence_group;
  return group != PM_ABSENT &&
         pm_columns_position(&engine->sequence_groups[group].sequence, column) != PM_ABSENT;
}

bool pm_engine_keeps_last(const pm_engine *engine) {
  return pm_engine_has(engine, PM_MERGE_KEEPS_LAST) && !engine->ignore_delete;
}

bool pm_engine_only_picks(const pm_engine *engine, size_t column) {
  return engine->rules == NULL || (engine->rules[column].aggregate.function <= PM_FIRST_NON_NULL &&
                                   !pm_engine_orders_by(engine, column));
}

static void need_sequence(const pm_sequence_group *group, bool *needed) {
  for (size_t i = 0; i < group->sequence.count; i++) {
    needed[group->sequence.items[i]] = true;
  }
}

void pm_engine_add_inputs(const pm_engine *engine, bool *needed) {
  for (size_t i = 0; i < engine->sequence_group_count; i++) {
    if (engine->sequence_groups[i].removes_row) {
      need_sequence(&engine->sequence_groups[i], needed);
    }
  }
  for (size_t c = 0; engine->sequence_group_count > 0 && c < engine->schema->row->field_count;
       c++) {
    if (needed[c] && engine->rules[c].sequence_group != PM_ABSENT) {
      need_sequence(&engine->sequence_groups[engine->rules[c].sequence_group], needed);
    }
  }
}

void pm_merge_seed(const pm_merge_plan *m, uint32_t row) {
  m->steps[row] = PM_SEED;
  for (size_t i = 0; i < m->engine->sequence_group_count; i++) {
    pm_group_steps *t = &m->groups[i];
    if (t->steps != NULL) {
      t->steps[row] = t->newer_steps[row] = PM_SEED;
      t->newest = row;
    }
  }
}

static paimon_status allocate_steps(pm_merge_plan *m, pm_arena *arena, paimon_error *err) {
  const pm_engine *engine = m->engine;
  const size_t count = m->records->group_starts[m->records->group_count];
  PM_ALLOCATED(m->steps = PM_NEW(arena, uint8_t, count));
  PM_ALLOCATED(m->groups = PM_NEW(arena, pm_group_steps, engine->sequence_group_count));
  for (size_t i = 0; i < engine->sequence_group_count; i++) {
    m->groups[i].group = &engine->sequence_groups[i];
  }
  for (size_t c = 0; c < engine->schema->row->field_count; c++) {
    const size_t group = engine->rules[c].sequence_group;
    if (m->records->columns[c] != NULL && group != PM_ABSENT && m->groups[group].steps == NULL) {
      PM_ALLOCATED(m->groups[group].steps = PM_NEW(arena, uint8_t, count));
      PM_ALLOCATED(m->groups[group].newer_steps = PM_NEW(arena, uint8_t, count));
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_groups(int8_t *kinds, uint32_t *sources, const pm_merge_plan *m,
                                 paimon_error *err) {
  for (size_t g = 0; g < m->records->group_count; g++) {
    const uint32_t start = m->records->group_starts[g];
    const uint32_t end = m->records->group_starts[g + 1];
    sources[g] = end - 1;
    if (end - start == 1 &&
        !(m->records->lone_retractions && pm_kind_retracts(m->records->kinds[start]))) {
      kinds[g] = m->records->kinds[start];
      if (m->steps != NULL) {
        pm_merge_seed(m, start);
      }
    } else {
      PM_TRY(m->engine->kind->plan(&kinds[g], &sources[g], m, start, end, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status merge_column(paimon_vector **out, const pm_merge_plan *m, size_t column,
                                  const uint32_t *sources, paimon_error *err) {
  const pm_records *records = m->records;
  if (m->steps == NULL || m->engine->rules[column].key) {
    return pm_vector_take(out, records->columns[column], sources, records->group_count, err);
  }
  const pm_column_rule *rule = &m->engine->rules[column];
  pm_fold fold = {&rule->aggregate, records->columns[column], m->steps, records->group_starts,
                  records->group_count};
  if (rule->sequence_group != PM_ABSENT) {
    const pm_group_steps *t = &m->groups[rule->sequence_group];
    fold.steps = rule->overwritten ? t->newer_steps : t->steps;
  }
  return pm_aggregate_fold(out, &fold, err);
}

paimon_status pm_engine_merge(paimon_vector **columns, int8_t *kinds, uint32_t *sources,
                              const pm_engine *engine, const pm_records *records,
                              paimon_error *err) {
  const size_t column_count = engine->schema->row->field_count;
  pm_merge_plan m = {.engine = engine, .records = records};
  pm_arena arena = {0};
  paimon_status status;
  for (size_t c = 0; c < column_count; c++) {
    columns[c] = NULL;
  }
  if (engine->rules != NULL) {
    PM_STEP(allocate_steps(&m, &arena, err));
  }
  PM_STEP(plan_groups(kinds, sources, &m, err));
  for (size_t c = 0; c < column_count; c++) {
    if (records->columns[c] != NULL) {
      PM_STEP(merge_column(&columns[c], &m, c, sources, err));
    }
  }

done:
  pm_arena_release(&arena);
  return status;
}
