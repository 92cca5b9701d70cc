#include "engine/exec/plan/metadata.h"

#include "engine/exec/source.h"

static bool counts_rows(const paimon_aggregate *aggregate) {
  return aggregate->op == PAIMON_AGGREGATE_COUNT && aggregate->argument == NULL;
}

/* This reads only the splits whose rows the manifests do not tell. */
static paimon_status count_rows(paimon_vector **out, const pm_table_scan *scan, paimon_error *err) {
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan->planned, &splits);
  int64_t rows;
  PM_TRY(paimon_count_rows(&rows, scan->source->table, splits, count, err));
  return pm_vector_repeat(out, &pm_type_bigint, (pm_value){.integer = rows}, 1, err);
}

/* Makes the flow start from one frame, which has `variables`. */
static paimon_status start_from(pm_flow *flow, const paimon_vector *frame,
                                pm_variable_set variables, paimon_error *err) {
  pm_query *query = flow->query;
  pm_variables kept;
  *flow = (pm_flow){.query = query,
                    .start = PM_FROM_COLLECTED,
                    .variables = variables,
                    .rows = 1,
                    .has_one_row = true};
  PM_TRY(pm_query_list(&kept, query, variables, err));
  PM_TRY(pm_exec_sink_new(&flow->sink, query, err));
  PM_TRY(pm_collect_new(&flow->sink->op, &query->exec, kept, SIZE_MAX, err));
  return flow->sink->op->push(flow->sink->op, frame, (pm_sender){0}, err);
}

paimon_status pm_aggregate_from_metadata(bool *answered, pm_flow *flow, const paimon_select *select,
                                         paimon_error *err) {
  *answered = !flow->query->is_dry_run && select->key_count == 0 && flow->start == PM_FROM_TABLE &&
              flow->last_step == NULL && flow->table->filter == NULL;
  for (size_t i = 0; i < select->aggregate_count; i++) {
    *answered &= counts_rows(&select->aggregates[i]);
  }
  if (!*answered) {
    return PAIMON_OK;
  }
  paimon_vector *frame;
  pm_variable_set variables = {0};
  paimon_status status;
  PM_TRY(pm_batch_new(&frame, flow->query->exec.width, 1, err));
  for (size_t i = 0; i < select->aggregate_count; i++) {
    const size_t variable = select->aggregates[i].variable;
    PM_STEP(count_rows(&frame->children[variable], flow->table, err));
    flow->query->variables[variable].layout = PAIMON_LAYOUT_INT64;
    pm_set_add(&variables, variable);
  }
  status = start_from(flow, frame, variables, err);

done:
  pm_release(frame);
  return status;
}
