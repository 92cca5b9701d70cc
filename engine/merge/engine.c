/* Decides what each record does to its row, then has the columns follow. */
#include "engine/merge/engine_rules.h"

#define NO_ROW UINT32_MAX

/* The steps of one sequence group. */
typedef struct track {
  const pm_sequence_group *group;
  uint32_t newest;      /* The record that the group's sequence comes from so far, or NO_ROW. */
  uint8_t *steps;       /* For its aggregated columns; NULL if no column of it is merged. */
  uint8_t *newer_steps; /* For those that are overwritten. */
} track;

typedef struct merge {
  const pm_engine *engine;
  const pm_records *records;
  uint8_t *steps; /* For the columns outside any sequence group. */
  track *tracks;
} merge;

bool pm_engine_keeps_last(const pm_engine *engine) {
  return engine->kind == PM_DEDUPLICATE && !engine->ignore_delete;
}

bool pm_engine_only_picks(const pm_engine *engine, size_t column) {
  if (engine->kind == PM_DEDUPLICATE || engine->kind == PM_FIRST_ROW) {
    return true;
  }
  bool picks = engine->rules[column].aggregate.function <= PM_FIRST_NON_NULL;
  for (size_t i = 0; picks && i < engine->sequence_group_count; i++) {
    picks = pm_columns_position(&engine->sequence_groups[i].sequence, column) == PM_ABSENT;
  }
  return picks;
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

/* ---- deduplicate and first-row: one record stands for the group ---- */

static paimon_status choose_record(int8_t *kind, uint32_t *source, const merge *m, uint32_t start,
                                   uint32_t end, paimon_error *err) {
  const int8_t *kinds = m->records->kinds;
  const bool first = m->engine->kind == PM_FIRST_ROW;
  *kind = PM_NO_RECORD;
  *source = end - 1;
  for (uint32_t row = start; row < end; row++) {
    if (pm_kind_retracts(kinds[row]) && m->engine->ignore_delete) {
      continue;
    }
    if (pm_kind_retracts(kinds[row]) && first) {
      return pm_invalid(err, "the first-row engine met a retraction; 'ignore-delete' skips them");
    }
    if (!first || *kind == PM_NO_RECORD) {
      *kind = kinds[row];
      *source = row;
    }
  }
  return PAIMON_OK;
}

/* ---- aggregation ---- */

static int8_t plan_aggregation(const merge *m, uint32_t start, uint32_t end) {
  for (uint32_t row = start; row < end; row++) {
    const int8_t kind = m->records->kinds[row];
    m->steps[row] = kind == PM_DELETE && m->engine->remove_on_delete ? PM_SEED
                    : pm_kind_retracts(kind)                         ? PM_RETRACT
                                                                     : PM_ADD;
  }
  return m->steps[end - 1] == PM_SEED ? PM_DELETE : PM_INSERT;
}

/* ---- partial-update ---- */

/* Makes the record's values those of the row. */
static void seed(const merge *m, uint32_t row) {
  m->steps[row] = PM_SEED;
  for (size_t i = 0; i < m->engine->sequence_group_count; i++) {
    track *t = &m->tracks[i];
    if (t->steps != NULL) {
      t->steps[row] = t->newer_steps[row] = PM_SEED;
      t->newest = row;
    }
  }
}

typedef enum age { UNDATED, OLDER, NEWEST } age;

static age age_of(const merge *m, const track *t, uint32_t row) {
  bool dated = false;
  int order = 0;
  for (size_t i = 0; i < t->group->sequence.count; i++) {
    const paimon_vector *column = m->records->columns[t->group->sequence.items[i]];
    dated |= !pm_vector_is_null(column, row);
    if (order == 0 && t->newest != NO_ROW) {
      order = pm_vector_compare(column, row, column, t->newest);
    }
  }
  return !dated ? UNDATED : order < 0 ? OLDER : NEWEST;
}

/* Whether the record has a say in whether the row exists. If so, a delete removes the row and an
 * insert brings a removed row back. */
static bool decides_existence(const merge *m, uint32_t row) {
  for (size_t i = 0; i < m->engine->sequence_group_count; i++) {
    if (m->tracks[i].group->removes_row && age_of(m, &m->tracks[i], row) == NEWEST) {
      return true;
    }
  }
  return m->engine->remove_on_delete;
}

static void advance_tracks(const merge *m, uint32_t row, bool retracts) {
  for (size_t i = 0; i < m->engine->sequence_group_count; i++) {
    track *t = &m->tracks[i];
    const age record_age = t->steps == NULL ? UNDATED : age_of(m, t, row);
    if (record_age == NEWEST) {
      t->steps[row] |= retracts ? PM_RETRACT : PM_ADD;
      t->newer_steps[row] = t->steps[row];
      t->newest = row;
    } else if (record_age == OLDER) {
      t->steps[row] |= retracts ? PM_RETRACT : PM_ADD_OLDER;
    }
  }
}

static paimon_status plan_partial_update(int8_t *kind, uint32_t *source, const merge *m,
                                         uint32_t start, uint32_t end, paimon_error *err) {
  const pm_engine *engine = m->engine;
  bool inserted = false;
  bool removed = false;
  for (size_t i = 0; i < engine->sequence_group_count; i++) {
    m->tracks[i].newest = NO_ROW;
  }
  for (uint32_t row = start; row < end; row++) {
    const bool retracts = pm_kind_retracts(m->records->kinds[row]);
    if (retracts && row == start) {
      seed(m, row); /* Java starts from a leading retraction's values even if it ignores it. */
    }
    if (retracts && engine->ignore_delete) {
      continue;
    }
    if (retracts && engine->sequence_group_count == 0 && !engine->remove_on_delete) {
      return pm_invalid(err,
                        "the partial-update engine met a retraction, which needs 'ignore-delete', "
                        "'partial-update.remove-record-on-delete' or a sequence group");
    }
    *source = row;
    inserted |= !retracts;
    if (m->records->kinds[row] == PM_DELETE && decides_existence(m, row)) {
      removed = true;
      seed(m, row);
    } else {
      removed = removed && !engine->any_record_revives && (retracts || !decides_existence(m, row));
      m->steps[row] |= retracts ? PM_SKIP : PM_ADD;
      advance_tracks(m, row, retracts);
    }
  }
  *kind = removed || !inserted ? PM_DELETE : PM_INSERT;
  return PAIMON_OK;
}

/* ---- All engines ---- */

static paimon_status allocate_steps(merge *m, pm_arena *arena, paimon_error *err) {
  const pm_engine *engine = m->engine;
  const size_t count = m->records->group_starts[m->records->group_count];
  PM_ALLOCATED(m->steps = PM_NEW(arena, uint8_t, count));
  PM_ALLOCATED(m->tracks = PM_NEW(arena, track, engine->sequence_group_count));
  for (size_t i = 0; i < engine->sequence_group_count; i++) {
    m->tracks[i].group = &engine->sequence_groups[i];
  }
  for (size_t c = 0; c < engine->schema->row->field_count; c++) {
    const size_t group = engine->rules[c].sequence_group;
    if (m->records->columns[c] != NULL && group != PM_ABSENT && m->tracks[group].steps == NULL) {
      PM_ALLOCATED(m->tracks[group].steps = PM_NEW(arena, uint8_t, count));
      PM_ALLOCATED(m->tracks[group].newer_steps = PM_NEW(arena, uint8_t, count));
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_groups(int8_t *kinds, uint32_t *sources, const merge *m,
                                 paimon_error *err) {
  const pm_engine_kind engine = m->engine->kind;
  for (size_t g = 0; g < m->records->group_count; g++) {
    const uint32_t start = m->records->group_starts[g];
    const uint32_t end = m->records->group_starts[g + 1];
    sources[g] = end - 1;
    if (end - start == 1 &&
        !(m->records->lone_retractions && pm_kind_retracts(m->records->kinds[start]))) {
      kinds[g] = m->records->kinds[start];
      if (m->steps != NULL) {
        seed(m, start);
      }
    } else if (m->steps == NULL) {
      PM_TRY(choose_record(&kinds[g], &sources[g], m, start, end, err));
    } else if (engine == PM_AGGREGATION) {
      kinds[g] = plan_aggregation(m, start, end);
    } else {
      PM_TRY(plan_partial_update(&kinds[g], &sources[g], m, start, end, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status merge_column(paimon_vector **out, const merge *m, size_t column,
                                  const uint32_t *sources, paimon_error *err) {
  const pm_records *records = m->records;
  if (m->steps == NULL || m->engine->rules[column].key) {
    return pm_vector_take(out, records->columns[column], sources, records->group_count, err);
  }
  const pm_column_rule *rule = &m->engine->rules[column];
  pm_fold fold = {&rule->aggregate, records->columns[column], m->steps, records->group_starts,
                  records->group_count};
  if (rule->sequence_group != PM_ABSENT) {
    const track *t = &m->tracks[rule->sequence_group];
    fold.steps = rule->overwritten ? t->newer_steps : t->steps;
  }
  return pm_aggregate_fold(out, &fold, err);
}

paimon_status pm_engine_merge(paimon_vector **columns, int8_t *kinds, uint32_t *sources,
                              const pm_engine *engine, const pm_records *records,
                              paimon_error *err) {
  const size_t column_count = engine->schema->row->field_count;
  merge m = {.engine = engine, .records = records};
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
