#include "engine/exec/plan/metadata.h"

#include "engine/exec/source.h"
#include "engine/read/read_builder.h"

static bool counts_rows(const paimon_aggregate *aggregate) {
  return aggregate->op == PAIMON_AGGREGATE_COUNT && aggregate->argument == NULL;
}

/* Finds the stored value of a min or a max. `*is_known` is false for any other aggregate. */
static paimon_status find_extreme(pm_value *out, bool *is_known, const pm_table_scan *scan,
                                  const paimon_aggregate *aggregate, paimon_error *err) {
  const bool is_min = aggregate->op == PAIMON_AGGREGATE_MIN;
  *is_known = false;
  if ((!is_min && aggregate->op != PAIMON_AGGREGATE_MAX) ||
      aggregate->argument->op != PAIMON_EXPR_VARIABLE) {
    return PAIMON_OK;
  }
  const pm_variable_info *column = &scan->query->variables[aggregate->argument->variable];
  if (column->stored_type == NULL) {
    return PAIMON_OK;
  }
  pm_extremes extremes;
  PM_TRY(pm_builder_extremes(&extremes, scan->source->table, scan->planned, column->position, err));
  *is_known = extremes.is_known;
  *out = is_min ? extremes.min : extremes.max;
  return PAIMON_OK;
}

/* Every row of the planned splits passes the filter, so they are counted without it. That reads
 * only the splits whose rows the manifests do not tell. */
static paimon_status count_rows(pm_value *out, const pm_table_scan *scan, paimon_error *err) {
  paimon_read_builder *builder = scan->source->table;
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan->planned, &splits);
  int64_t rows;
  paimon_read_builder_set_filter(builder, NULL);
  const paimon_status status = paimon_count_rows(&rows, builder, splits, count, err);
  paimon_read_builder_set_filter(builder, scan->filter);
  *out = (pm_value){.integer = rows};
  return status;
}

/* Puts an aggregate's stored value into `frame`, under a new variable, and adds the step that
 * converts it as the values of its column are converted. */
static paimon_status add_value(paimon_vector *frame, pm_variable_set *stored, pm_flow *flow,
                               const paimon_aggregate *aggregate, pm_value value,
                               paimon_error *err) {
  pm_query *query = flow->query;
  paimon_expr variable = {.op = PAIMON_EXPR_VARIABLE, .domain = PAIMON_DOMAIN_INTEGER};
  const paimon_type *type = &pm_type_bigint;
  if (aggregate->argument != NULL) {
    variable = *aggregate->argument;
    type = query->variables[variable.variable].stored_type;
  }
  PM_TRY(pm_query_new_variable(&variable.variable, query, variable.domain, err));
  PM_TRY(pm_vector_repeat(&frame->children[variable.variable], type, value, 1, err));
  pm_set_add(stored, variable.variable);
  const paimon_expr *expr = pm_arena_copy(&query->arena, &variable, sizeof variable);
  PM_ALLOCATED(expr);
  return pm_flow_compute(flow, (paimon_binding){aggregate->variable, expr}, err);
}

/* Makes the flow give one row, with `values` for the select's aggregates. */
static paimon_status start_from(pm_flow *flow, const paimon_select *select, const pm_value *values,
                                paimon_error *err) {
  pm_query *query = flow->query;
  *flow = (pm_flow){.query = query, .start = PM_FROM_COLLECTED, .rows = 1, .has_one_row = true};
  paimon_vector *frame;
  pm_variable_set stored = {0};
  pm_variables kept;
  paimon_status status;
  PM_TRY(pm_batch_new(&frame, query->exec.width, 1, err));
  for (size_t i = 0; i < select->aggregate_count; i++) {
    PM_STEP(add_value(frame, &stored, flow, &select->aggregates[i], values[i], err));
  }
  PM_STEP(pm_query_list(&kept, query, stored, err));
  PM_STEP(pm_exec_sink_new(&flow->sink, query, err));
  PM_STEP(pm_collect_new(&flow->sink->op, &query->exec, kept, SIZE_MAX, err));
  status = flow->sink->op->push(flow->sink->op, frame, (pm_sender){0}, err);

done:
  pm_release(frame);
  return status;
}

paimon_status pm_aggregate_from_metadata(bool *answered, pm_flow *flow, const paimon_select *select,
                                         paimon_error *err) {
  const pm_table_scan *scan = flow->table;
  *answered = !flow->query->is_dry_run && select->key_count == 0 && flow->start == PM_FROM_TABLE &&
              flow->last_step == NULL && pm_builder_filters_only_partitions(scan->source->table);
  pm_value *values = PM_NEW(&flow->query->arena, pm_value, select->aggregate_count);
  PM_ALLOCATED(values);
  for (size_t i = 0; *answered && i < select->aggregate_count; i++) {
    if (!counts_rows(&select->aggregates[i])) {
      PM_TRY(find_extreme(&values[i], answered, scan, &select->aggregates[i], err));
    }
  }
  /* Counting may read rows, so it waits until all the other values are known. */
  for (size_t i = 0; *answered && i < select->aggregate_count; i++) {
    if (counts_rows(&select->aggregates[i])) {
      PM_TRY(count_rows(&values[i], scan, err));
    }
  }
  return *answered ? start_from(flow, select, values, err) : PAIMON_OK;
}
