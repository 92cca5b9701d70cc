/* Finds an aggregate function by name, checks that it suits its column, and reads its options. */
#include "engine/merge/aggregate/aggregate.h"

typedef struct function_entry {
  const char *name;
  pm_function function;
  bool can_retract;
} function_entry;

static const function_entry functions[] = {
    {"primary-key", PM_KEY_VALUE, true},
    {"last_value", PM_LAST_VALUE, true},
    {"last_non_null_value", PM_LAST_NON_NULL, true},
    {"first_value", PM_FIRST_VALUE, false},
    {"first_non_null_value", PM_FIRST_NON_NULL, false},
    {"first_not_null_value", PM_FIRST_NON_NULL, false},
    {"min", PM_SMALLEST, false},
    {"max", PM_LARGEST, false},
    {"bool_and", PM_BOOL_AND, false},
    {"bool_or", PM_BOOL_OR, false},
    {"sum", PM_SUM, true},
    {"product", PM_PRODUCT, true},
    {"listagg", PM_LISTAGG, false},
    {"rbm32", PM_RBM32, false},
    {"rbm64", PM_RBM64, false},
    {"hll_sketch", PM_SKETCH, false},
    {"theta_sketch", PM_SKETCH, false},
    {"collect", PM_COLLECT, true},
    {"merge_map", PM_MERGE_MAP, true},
    {"merge_map_with_keytime", PM_MERGE_MAP_BY_TIME, false},
    {"nested_update", PM_NESTED_UPDATE, true},
    {"nested_partial_update", PM_NESTED_PARTIAL_UPDATE, false},
};

/* Describes the type that the function needs, or gives NULL if `type` suits it. */
static const char *wanted_type(pm_function function, const paimon_type *type) {
  switch (function) {
    case PM_BOOL_AND:
    case PM_BOOL_OR:
      return type->kind == PAIMON_BOOLEAN ? NULL : "BOOLEAN";
    case PM_SUM:
    case PM_PRODUCT:
      return pm_type_is_number(type) ? NULL : "a number";
    case PM_LISTAGG:
      return type->kind == PAIMON_VARCHAR ? NULL : "STRING";
    case PM_RBM32:
    case PM_RBM64:
    case PM_SKETCH:
      return type->kind == PAIMON_VARBINARY ? NULL : "VARBINARY";
    case PM_COLLECT:
      return type->kind == PAIMON_ARRAY ? NULL : "an ARRAY";
    case PM_MERGE_MAP:
      return type->kind == PAIMON_MAP ? NULL : "a MAP";
    case PM_MERGE_MAP_BY_TIME:
      return type->kind == PAIMON_MAP && type->fields[1].type->kind == PAIMON_ROW &&
                     type->fields[1].type->field_count >= 2
                 ? NULL
                 : "a MAP to a ROW of two or more fields";
    case PM_NESTED_UPDATE:
    case PM_NESTED_PARTIAL_UPDATE:
      return type->kind == PAIMON_ARRAY && type->fields[0].type->kind == PAIMON_ROW
                 ? NULL
                 : "an ARRAY of ROW";
    default:
      return NULL;
  }
}

const char *pm_aggregate_name(const pm_options *options, const pm_field *field) {
  const char *own = pm_opt_member(options, PM_OPT_FIELD_AGGREGATE_FUNCTION, field->name).value;
  return own != NULL ? own : pm_opt_given(options, PM_OPT_FIELDS_DEFAULT_AGGREGATE_FUNCTION);
}

static paimon_status read_nested_options(pm_aggregate *out, pm_arena *arena,
                                         const pm_options *options, paimon_error *err) {
  static const char *const strategies[] = {"merge", "ignore", "error"};
  const char *column = out->field->name;
  const paimon_type *row = out->field->type->fields[0].type;
  const bool partial = out->function == PM_NESTED_PARTIAL_UPDATE;
  const paimon_option strategy =
      pm_opt_member(options, PM_OPT_FIELD_NESTED_KEY_NULL_STRATEGY, column);
  PM_TRY(pm_columns_of_option(&out->nested_key, arena, row,
                              pm_opt_member(options, PM_OPT_FIELD_NESTED_KEY, column), err));
  if (!partial) {
    PM_TRY(pm_columns_of_option(&out->nested_sequence, arena, row,
                                pm_opt_member(options, PM_OPT_FIELD_NESTED_SEQUENCE_FIELD, column),
                                err));
    PM_TRY(pm_opt_member_number(&out->count_limit, options, PM_OPT_FIELD_COUNT_LIMIT, column, err));
  }
  if (out->nested_key.count == 0 &&
      (partial || out->nested_sequence.count > 0 || strategy.value != NULL)) {
    return pm_invalid(err, "%s needs the option 'nested-key'", out->name);
  }
  for (size_t i = 0; i < PM_COUNT(strategies); i++) {
    if (strategy.value == NULL ||
        pm_same_word(pm_trim(pm_slice_of(strategy.value)), strategies[i])) {
      out->null_keys = (pm_null_keys)i;
      return PAIMON_OK;
    }
  }
  return pm_invalid(err, "option '%s' must be merge, ignore or error, not '%s'", strategy.key,
                    strategy.value);
}

static paimon_status read_time_field(pm_aggregate *out, const pm_options *options,
                                     paimon_error *err) {
  const paimon_type *row = out->field->type->fields[1].type;
  const char *name = pm_opt_member(options, PM_OPT_FIELD_TS_FIELD, out->field->name).value;
  out->time_field = name == NULL ? row->field_count - 1 : pm_type_find_name(row, name, 0);
  return out->time_field != PM_ABSENT
             ? PAIMON_OK
             : pm_invalid(err, "option 'ts-field' names '%s', which the map's values lack", name);
}

static paimon_status read_options(pm_aggregate *out, pm_arena *arena, const pm_options *options,
                                  paimon_error *err) {
  const char *column = out->field->name;
  const char *wanted = wanted_type(out->function, out->field->type);
  if (wanted != NULL) {
    return pm_invalid(err, "aggregate function %s needs %s", out->name, wanted);
  }
  PM_TRY(
      pm_opt_member_flag(&out->ignore_retract, options, PM_OPT_FIELD_IGNORE_RETRACT, column, err));
  PM_TRY(pm_opt_member_flag(&out->distinct, options, PM_OPT_FIELD_DISTINCT, column, err));
  if (out->function == PM_SUM || out->function == PM_PRODUCT) {
    const pm_option_id id = out->function == PM_SUM ? PM_OPT_FIELD_SUM_FAIL_ON_OVERFLOW
                                                    : PM_OPT_FIELD_PRODUCT_FAIL_ON_OVERFLOW;
    PM_TRY(pm_opt_member_flag(&out->fail_on_overflow, options, id, column, err));
    /* Java 2.1 wraps around by default. We fail, unless the option is explicitly false. */
    out->fail_on_overflow |= !pm_opt_has_member(options, id, column);
  }
  const char *delimiter = pm_opt_member(options, PM_OPT_FIELD_LIST_AGG_DELIMITER, column).value;
  PM_ALLOCATED(delimiter = pm_arena_text(arena, delimiter));
  out->delimiter = pm_slice_of(delimiter);
  if (out->function == PM_NESTED_UPDATE || out->function == PM_NESTED_PARTIAL_UPDATE) {
    return read_nested_options(out, arena, options, err);
  }
  return out->function == PM_MERGE_MAP_BY_TIME ? read_time_field(out, options, err) : PAIMON_OK;
}

paimon_status pm_aggregate_init(pm_aggregate *out, pm_arena *arena, const pm_options *options,
                                const pm_field *field, const char *name, paimon_error *err) {
  for (size_t i = 0; i < PM_COUNT(functions); i++) {
    if (strcmp(functions[i].name, name) == 0) {
      *out = (pm_aggregate){.field = field,
                            .name = functions[i].name,
                            .function = functions[i].function,
                            .can_retract = functions[i].can_retract,
                            .count_limit = INT32_MAX};
      return pm_within(read_options(out, arena, options, err), err, "column '%s'", field->name);
    }
  }
  return pm_unsupported(err, "column '%s' has the unknown aggregate function '%s'", field->name,
                        name);
}

static paimon_status dispatch(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  const pm_function function = fold->aggregate->function;
  if (function <= PM_BOOL_OR) {
    return pm_fold_picks(out, fold, err);
  }
  if (function <= PM_PRODUCT) {
    return pm_fold_numbers(out, fold, err);
  }
  return function <= PM_SKETCH ? pm_fold_bytes(out, fold, err)
                               : pm_fold_collections(out, fold, err);
}

static bool has_retraction(const uint8_t *steps, size_t count) {
  uint8_t found = 0;
  for (size_t i = 0; i < count; i++) {
    found |= pm_step_action(steps[i]) == PM_RETRACT;
  }
  return found;
}

static paimon_status fold_column(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  const pm_aggregate *aggregate = fold->aggregate;
  const size_t first = fold->group_starts[0];
  const size_t end = fold->group_starts[fold->group_count];
  if ((aggregate->can_retract && !aggregate->ignore_retract) ||
      !has_retraction(fold->steps + first, end - first)) {
    return dispatch(out, fold, err);
  }
  if (!aggregate->ignore_retract) {
    return pm_invalid(err,
                      "aggregate function %s cannot retract a value; "
                      "'fields.%s.ignore-retract' lets it skip retractions",
                      aggregate->name, aggregate->field->name);
  }
  uint8_t *steps = malloc(end + 1);
  PM_ALLOCATED(steps);
  for (size_t i = first; i < end; i++) {
    const uint8_t step = fold->steps[i];
    steps[i] = pm_step_action(step) == PM_RETRACT ? step & PM_SEED : step;
  }
  pm_fold without = *fold;
  without.steps = steps;
  const paimon_status status = dispatch(out, &without, err);
  free(steps);
  return status;
}

paimon_status pm_aggregate_fold(paimon_vector **out, const pm_fold *fold, paimon_error *err) {
  *out = NULL;
  return pm_within(fold_column(out, fold, err), err, "merging column '%s'",
                   fold->aggregate->field->name);
}
