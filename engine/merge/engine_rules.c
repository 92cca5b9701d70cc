#include "engine/merge/engine_rules.h"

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
    /* Where Java allows this, its answer depends on the order of a hash table of the options. */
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

static bool orders_its_group(const pm_engine *engine, size_t column) {
  const size_t group = engine->rules[column].sequence_group;
  return group != PM_ABSENT &&
         pm_columns_position(&engine->sequence_groups[group].sequence, column) != PM_ABSENT;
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
    if (!orders_its_group(engine, column)) {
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
    if (!rule->key && !orders_its_group(engine, c)) {
      name = pm_aggregate_name(options, field);
    }
    if (name != NULL && !grouped && strcmp(name, last_non_null) != 0) {
      return pm_invalid(err, "column '%s' needs a sequence group for its aggregate function %s",
                        field->name, name);
    }
    rule->overwritten = grouped && name == NULL;
    const char *plain = !grouped                      ? last_non_null
                        : orders_its_group(engine, c) ? "primary-key"
                                                      : "last_value";
    PM_TRY(name != NULL ? pm_aggregate_init(&rule->aggregate, arena, options, field, name, err)
                        : pm_aggregate_init(&rule->aggregate, arena, NULL, field, plain, err));
  }
  return PAIMON_OK;
}

static paimon_status read_aggregation(pm_engine *engine, pm_arena *arena, const pm_options *options,
                                      paimon_error *err) {
  const pm_option_id removes = PM_OPT_AGGREGATION_REMOVE_RECORD_ON_DELETE;
  pm_names sequence;
  PM_TRY(pm_opt_flag(&engine->remove_on_delete, options, removes, err));
  PM_TRY(pm_names_split(&sequence, arena, pm_opt_given(options, PM_OPT_SEQUENCE_FIELD), err));
  for (size_t c = 0; c < engine->schema->row->field_count; c++) {
    const pm_field *field = &engine->schema->row->fields[c];
    pm_column_rule *rule = &engine->rules[c];
    const char *name = "last_value";
    if (!rule->key && !pm_names_contain(&sequence, field->name)) {
      name = pm_aggregate_name(options, field);
    }
    PM_TRY(pm_aggregate_init(&rule->aggregate, arena, options, field,
                             name != NULL ? name : "last_non_null_value", err));
    if (engine->remove_on_delete && rule->aggregate.ignore_retract) {
      return conflict("ignore-retract", removes, err);
    }
  }
  return PAIMON_OK;
}

static paimon_status read_kind(pm_engine_kind *out, const pm_options *options, paimon_error *err) {
  static const char *const names[] = {"deduplicate", "first-row", "partial-update", "aggregation"};
  for (size_t i = 0; i < PM_COUNT(names); i++) {
    if (pm_opt_is(options, PM_OPT_MERGE_ENGINE, names[i])) {
      *out = (pm_engine_kind)i;
      return PAIMON_OK;
    }
  }
  return pm_unsupported(err, "unknown merge-engine '%s'",
                        pm_opt_given(options, PM_OPT_MERGE_ENGINE));
}

static paimon_status read_engine(const pm_engine **out, pm_arena *arena, const pm_schema *schema,
                                 const pm_options *options, bool as_java_2_0, paimon_error *err) {
  *out = NULL;
  pm_engine *engine = PM_NEW(arena, pm_engine, 1);
  PM_ALLOCATED(engine);
  engine->schema = schema;
  PM_TRY(read_kind(&engine->kind, options, err));
  PM_TRY(pm_opt_flag(&engine->ignore_delete, options, PM_OPT_IGNORE_DELETE, err));
  if (engine->kind >= PM_PARTIAL_UPDATE) {
    PM_ALLOCATED(engine->rules = PM_NEW(arena, pm_column_rule, schema->row->field_count));
    for (size_t c = 0; c < schema->row->field_count; c++) {
      engine->rules[c].key = pm_columns_position(&schema->primary_key, c) != PM_ABSENT;
      engine->rules[c].sequence_group = PM_ABSENT;
    }
    PM_TRY(engine->kind == PM_AGGREGATION ? read_aggregation(engine, arena, options, err)
                                          : read_partial_update(engine, arena, options, err));
    engine->any_record_revives = as_java_2_0;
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
