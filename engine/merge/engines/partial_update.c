/* The merge engine partial-update: each record fills in the columns for which it has a value.
 *
 * A sequence group is a set of columns with their own sequence columns. A record changes them only
 * if it is at least as new, by those sequence columns, as the records before it. */
#include "engine/merge/engine_kind.h"

#define NO_ROW UINT32_MAX

static paimon_status conflict(const char *one, pm_option_id other, paimon_error *err) {
  return pm_invalid(err, "the options '%s' and '%s' exclude each other", one, pm_opt_key(other));
}

static paimon_status join_group(pm_engine *engine, const pm_columns *columns, paimon_error *err) {
  for (size_t i = 0; i < columns->count; i++) {
    pm_column_rule *rule = &engine->rules[columns->items[i]];
    const char *name = engine->schema->row->fields[columns->items[i]].name;
    if (rule->key) {
      return pm_invalid(err, "the key column '%s' cannot be in a sequence group", name);
    }
    /* Java allows a column in two groups, but its result then depends on a hash table's order. */
    if (rule->sequence_group != PM_ABSENT && rule->sequence_group != engine->sequence_group_count) {
      return pm_unsupported(err, "column '%s' is in more than one sequence group", name);
    }
    rule->sequence_group = engine->sequence_group_count;
  }
  return PAIMON_OK;
}

static paimon_status add_group(pm_engine *engine, pm_arena *arena, paimon_option option,
                               paimon_error *err) {
  const paimon_type *row = engine->schema->row;
  pm_sequence_group *group = &engine->sequence_groups[engine->sequence_group_count];
  const pm_slice spelled = pm_opt_name_in(PM_OPT_FIELD_SEQUENCE_GROUP, option.key);
  const char *text = pm_arena_copy(arena, spelled.data, spelled.size);
  PM_ALLOCATED(text);
  pm_names names;
  pm_columns members;
  PM_TRY(pm_names_split(&names, arena, text, err));
  PM_TRY(pm_within(pm_columns_find(&group->sequence, arena, row, &names, err), err, "option '%s'",
                   option.key));
  PM_TRY(pm_columns_of_option(&members, arena, row, option, err));
  PM_TRY(join_group(engine, &group->sequence, err));
  PM_TRY(join_group(engine, &members, err));
  engine->sequence_group_count++;
  return PAIMON_OK;
}

static paimon_status read_sequence_groups(pm_engine *engine, pm_arena *arena,
                                          const pm_options *options, paimon_error *err) {
  PM_ALLOCATED(engine->sequence_groups = PM_NEW(arena, pm_sequence_group, options->count));
  for (size_t i = 0; i < options->count; i++) {
    if (pm_opt_name_in(PM_OPT_FIELD_SEQUENCE_GROUP, options->items[i].key).size > 0) {
      PM_TRY(add_group(engine, arena, options->items[i], err));
    }
  }
  const paimon_type *row = engine->schema->row;
  const pm_option_id remove_on_group = PM_OPT_PARTIAL_UPDATE_REMOVE_RECORD_ON_SEQUENCE_GROUP;
  pm_columns removing;
  PM_TRY(
      pm_columns_of_option(&removing, arena, row, pm_opt_setting(options, remove_on_group), err));
  for (size_t i = 0; i < removing.count; i++) {
    const size_t column = removing.items[i];
    if (!pm_engine_orders_by(engine, column)) {
      return pm_invalid(err, "option '%s' names '%s', which orders no sequence group",
                        pm_opt_key(remove_on_group), row->fields[column].name);
    }
    engine->sequence_groups[engine->rules[column].sequence_group].removes_row = true;
  }
  return removing.count > 0 && engine->ignore_delete
             ? conflict(pm_opt_key(PM_OPT_IGNORE_DELETE), remove_on_group, err)
             : PAIMON_OK;
}

static paimon_status read_partial_update(pm_engine *engine, pm_arena *arena,
                                         const pm_options *options, paimon_error *err) {
  const pm_option_id removes = PM_OPT_PARTIAL_UPDATE_REMOVE_RECORD_ON_DELETE;
  static const char last_non_null[] = "last_non_null_value";
  PM_TRY(pm_opt_flag(&engine->remove_on_delete, options, removes, err));
  PM_TRY(read_sequence_groups(engine, arena, options, err));
  if (engine->remove_on_delete && (engine->ignore_delete || engine->sequence_group_count > 0)) {
    return conflict(
        pm_opt_key(engine->ignore_delete ? PM_OPT_IGNORE_DELETE : PM_OPT_FIELD_SEQUENCE_GROUP),
        removes, err);
  }
  for (size_t c = 0; c < engine->schema->row->field_count; c++) {
    const pm_field *field = &engine->schema->row->fields[c];
    pm_column_rule *rule = &engine->rules[c];
    const bool grouped = rule->sequence_group != PM_ABSENT;
    const char *name = NULL;
    if (!rule->key && !pm_engine_orders_by(engine, c)) {
      name = pm_aggregate_name(options, field);
    }
    if (name != NULL && !grouped && strcmp(name, last_non_null) != 0) {
      return pm_invalid(err, "column '%s' needs a sequence group for its aggregate function %s",
                        field->name, name);
    }
    rule->overwritten = grouped && name == NULL;
    const char *plain = !grouped                         ? last_non_null
                        : pm_engine_orders_by(engine, c) ? "primary-key"
                                                         : "last_value";
    PM_TRY(name != NULL ? pm_aggregate_init(&rule->aggregate, arena, options, field, name, err)
                        : pm_aggregate_init(&rule->aggregate, arena, NULL, field, plain, err));
  }
  return PAIMON_OK;
}

/* How a record compares with the earlier ones in a sequence group. It is UNDATED if all of the
 * group's sequence columns are NULL in it. */
typedef enum age { UNDATED, OLDER, NEWEST } age;

static age age_of(const pm_merge_plan *m, const pm_group_steps *t, uint32_t row) {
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

/* Whether the table's options let this record remove the row, if it is a delete, or bring a removed
 * row back, if it is an insert. */
static bool decides_existence(const pm_merge_plan *m, uint32_t row) {
  for (size_t i = 0; i < m->engine->sequence_group_count; i++) {
    if (m->groups[i].group->removes_row && age_of(m, &m->groups[i], row) == NEWEST) {
      return true;
    }
  }
  return m->engine->remove_on_delete;
}

static void plan_sequence_groups(const pm_merge_plan *m, uint32_t row, bool retracts) {
  for (size_t i = 0; i < m->engine->sequence_group_count; i++) {
    pm_group_steps *t = &m->groups[i];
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

static paimon_status plan_partial_update(int8_t *kind, uint32_t *source, const pm_merge_plan *m,
                                         uint32_t start, uint32_t end, paimon_error *err) {
  const pm_engine *engine = m->engine;
  bool inserted = false;
  bool removed = false;
  for (size_t i = 0; i < engine->sequence_group_count; i++) {
    m->groups[i].newest = NO_ROW;
  }
  for (uint32_t row = start; row < end; row++) {
    const bool retracts = pm_kind_retracts(m->records->kinds[row]);
    if (retracts && row == start) {
      /* If the first record is a retraction, Java starts from its values, even when ignoring it. */
      pm_merge_seed(m, row);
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
      pm_merge_seed(m, row);
    } else {
      /* In Java 2.0, any later record brings back a row that was removed. */
      removed = removed && !engine->as_java_2_0 && (retracts || !decides_existence(m, row));
      m->steps[row] |= retracts ? PM_SKIP : PM_ADD;
      plan_sequence_groups(m, row, retracts);
    }
  }
  *kind = removed || !inserted ? PM_DELETE : PM_INSERT;
  return PAIMON_OK;
}

const pm_engine_kind pm_partial_update_engine = {.read_rules = read_partial_update,
                                                 .plan = plan_partial_update};
