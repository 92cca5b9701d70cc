/* The merge engine aggregation: each column has a function, such as sum, over all the records. */
#include "engine/merge/engine_kind.h"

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
      return pm_invalid(err, "the options 'ignore-retract' and '%s' exclude each other",
                        pm_opt_key(removes));
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_aggregation(int8_t *kind, uint32_t *source, const pm_merge_plan *m,
                                      uint32_t start, uint32_t end, paimon_error *err) {
  (void)err;
  for (uint32_t row = start; row < end; row++) {
    const int8_t record = m->records->kinds[row];
    if (record == PM_DELETE && m->engine->remove_on_delete) {
      m->steps[row] = PM_SEED;
    } else {
      m->steps[row] = pm_kind_retracts(record) ? PM_RETRACT : PM_ADD;
    }
  }
  *source = end - 1;
  *kind = m->steps[end - 1] == PM_SEED ? PM_DELETE : PM_INSERT;
  return PAIMON_OK;
}

const pm_engine_kind pm_aggregation_engine = {.read_rules = read_aggregation,
                                              .plan = plan_aggregation};
