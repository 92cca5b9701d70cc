/* Plans what a select does with its joined rows: grouping, HAVING, the outputs, and their order. */
#include "engine/exec/expr/tree.h"
#include "engine/exec/group/group.h"
#include "engine/exec/plan/estimates.h"
#include "engine/exec/plan/metadata.h"
#include "engine/exec/plan/planner.h"
#include "engine/exec/sort/sort.h"

/* ---- Grouping ---- */

static pm_variable_set group_inputs(const paimon_select *select) {
  pm_variable_set inputs = {0};
  for (size_t i = 0; i < select->key_count; i++) {
    inputs = pm_set_union(inputs, pm_expr_variables(select->keys[i].expr));
  }
  for (size_t i = 0; i < select->aggregate_count; i++) {
    inputs = pm_set_union(inputs, pm_expr_variables(select->aggregates[i].argument));
  }
  return inputs;
}

/* Gives a variable for an input of the grouping, and keeps it through any later subquery's join. */
static paimon_status plan_input(size_t *out, pm_scope *scope, pm_flow *flow,
                                const paimon_expr *expr, pm_variable_set *taken,
                                paimon_error *err) {
  PM_TRY(pm_plan_subqueries(&expr, scope, flow, err));
  PM_TRY(pm_flow_evaluate(out, flow, expr, taken, err));
  pm_set_add(&scope->wanted, *out);
  return PAIMON_OK;
}

static paimon_status plan_group_keys(pm_group_plan *plan, pm_variable_set *inputs, pm_scope *scope,
                                     pm_flow *flow, const paimon_select *select,
                                     paimon_error *err) {
  pm_group_key *keys = PM_NEW(&scope->query->arena, pm_group_key, select->key_count);
  PM_ALLOCATED(plan->keys = keys);
  plan->key_count = select->key_count;
  for (size_t i = 0; i < select->key_count; i++) {
    const paimon_binding *key = &select->keys[i];
    keys[i] = (pm_group_key){.output = key->variable, .domain = key->expr->domain};
    PM_TRY(plan_input(&keys[i].input, scope, flow, key->expr, inputs, err));
  }
  return PAIMON_OK;
}

static paimon_status plan_aggregates(pm_group_plan *plan, pm_variable_set *inputs, pm_scope *scope,
                                     pm_flow *flow, const paimon_select *select,
                                     paimon_error *err) {
  pm_group_aggregate *planned =
      PM_NEW(&scope->query->arena, pm_group_aggregate, select->aggregate_count);
  PM_ALLOCATED(plan->aggregates = planned);
  plan->aggregate_count = select->aggregate_count;
  for (size_t i = 0; i < select->aggregate_count; i++) {
    const paimon_aggregate *a = &select->aggregates[i];
    planned[i] =
        (pm_group_aggregate){a->op, PAIMON_NO_VARIABLE, a->variable, PAIMON_DOMAIN_INTEGER};
    if (a->argument == NULL) {
      continue;
    }
    planned[i].domain = a->argument->domain;
    for (size_t k = 0; k < i; k++) {
      const paimon_expr *earlier = select->aggregates[k].argument;
      if (earlier != NULL && pm_expr_equal(earlier, a->argument)) {
        planned[i].input = planned[k].input;
      }
    }
    if (planned[i].input == PAIMON_NO_VARIABLE) {
      PM_TRY(plan_input(&planned[i].input, scope, flow, a->argument, &(pm_variable_set){0}, err));
      pm_set_add(inputs, planned[i].input);
    }
  }
  return PAIMON_OK;
}

/* Makes the flow's variables and estimates those of the groups. */
static void describe_groups(pm_flow *flow, const pm_group_plan *plan) {
  pm_variable_info *infos = flow->query->variables;
  double groups = 1;
  flow->variables = (pm_variable_set){0};
  for (size_t i = 0; i < plan->key_count; i++) {
    const pm_group_key *key = &plan->keys[i];
    const double values = infos[key->input].most_values;
    groups *= values > 0 ? values : flow->rows;
    infos[key->output] = (pm_variable_info){
        .layout = pm_domain_layout(key->domain), .most_values = values, .source_rows = values};
    pm_set_add(&flow->variables, key->output);
  }
  for (size_t i = 0; i < plan->aggregate_count; i++) {
    const pm_group_aggregate *a = &plan->aggregates[i];
    const bool counts = a->op == PAIMON_AGGREGATE_COUNT || a->op == PAIMON_AGGREGATE_COUNT_DISTINCT;
    infos[a->output].layout = pm_domain_layout(counts ? PAIMON_DOMAIN_INTEGER : a->domain);
    pm_set_add(&flow->variables, a->output);
  }
  flow->has_one_row = plan->key_count == 0;
  flow->rows = flow->has_one_row ? 1 : PM_MIN(flow->rows, groups);
}

static paimon_status plan_groups(pm_scope *scope, pm_flow *flow, const paimon_select *select,
                                 paimon_error *err) {
  pm_query *query = scope->query;
  pm_group_plan *plan = PM_NEW(&query->arena, pm_group_plan, 1);
  PM_ALLOCATED(plan);
  plan->is_partial = select->is_partial;
  pm_variable_set inputs = {0};
  pm_exec_sink *sink;
  PM_TRY(plan_group_keys(plan, &inputs, scope, flow, select, err));
  PM_TRY(plan_aggregates(plan, &inputs, scope, flow, select, err));
  PM_TRY(pm_exec_sink_new(&sink, query, err));
  if (!query->is_dry_run) {
    PM_TRY(pm_group_new(&sink->op, &query->exec, plan, err));
  }
  PM_TRY(pm_flow_run(flow, inputs, sink, PM_FROM_GROUPS, err));
  describe_groups(flow, plan);
  return PAIMON_OK;
}

paimon_status pm_plan_rows(pm_flow **out, pm_scope *scope, const paimon_select *select,
                           const pm_restriction *restrictions, paimon_error *err) {
  if (!pm_select_is_grouped(select)) {
    return pm_plan_joins(out, scope, select, restrictions, err);
  }
  bool answered;
  scope->wanted = group_inputs(select);
  PM_TRY(pm_plan_joins(out, scope, select, restrictions, err));
  PM_TRY(pm_aggregate_from_metadata(&answered, *out, select, err));
  return answered ? PAIMON_OK : plan_groups(scope, *out, select, err);
}

/* ---- Outputs and order ---- */

/* The variable of the wanted output that is written like `expr`, or PAIMON_NO_VARIABLE. */
static size_t equal_output(const paimon_select *select, const pm_variable_set *outputs,
                           const paimon_expr *expr) {
  for (size_t i = 0; i < select->output_count; i++) {
    const paimon_binding *output = &select->outputs[i];
    if (pm_set_has(outputs, output->variable) && pm_expr_equal(output->expr, expr)) {
      return output->variable;
    }
  }
  return PAIMON_NO_VARIABLE;
}

static paimon_status plan_sort(pm_scope *scope, pm_flow *flow, const paimon_select *select,
                               const pm_variable_set *outputs, paimon_error *err) {
  pm_query *query = scope->query;
  pm_sort_plan *plan = PM_NEW(&query->arena, pm_sort_plan, 1);
  pm_sort_column *columns =
      PM_NEW(&query->arena, pm_sort_column, select->order_count + select->output_count);
  PM_ALLOCATED(plan);
  PM_ALLOCATED(columns);
  *plan = (pm_sort_plan){.columns = columns, .limit = select->limit};
  pm_variable_set listed = {0};
  for (size_t i = 0; i < select->order_count; i++) {
    const paimon_sort_term *term = &select->order[i];
    size_t variable = equal_output(select, outputs, term->expr);
    if (variable == PAIMON_NO_VARIABLE) {
      PM_TRY(plan_input(&variable, scope, flow, term->expr, &(pm_variable_set){0}, err));
    }
    /* A term that repeats an earlier one decides nothing. */
    if (!pm_set_has(&listed, variable)) {
      columns[plan->column_count++] =
          (pm_sort_column){variable, term->expr->domain, term->is_descending};
      pm_set_add(&listed, variable);
    }
  }
  plan->term_count = plan->column_count;
  for (size_t i = 0; i < select->output_count; i++) {
    const paimon_binding *output = &select->outputs[i];
    if (pm_set_has(outputs, output->variable) && !pm_set_has(&listed, output->variable)) {
      columns[plan->column_count++] =
          (pm_sort_column){output->variable, output->expr->domain, false};
      pm_set_add(&listed, output->variable);
    }
  }
  pm_exec_sink *sink;
  PM_TRY(pm_exec_sink_new(&sink, query, err));
  if (!query->is_dry_run) {
    PM_TRY(pm_sort_new(&sink->op, &query->exec, plan, err));
  }
  if (select->limit >= 0) {
    flow->rows = PM_MIN(flow->rows, (double)select->limit);
    flow->has_one_row |= select->limit <= 1;
  }
  return pm_flow_run(flow, listed, sink, PM_FROM_SORTED, err);
}

/* Restates restrictions on a select's outputs as restrictions on its sources. Under a limit there
 * are none, since dropping rows early would let others in. */
static paimon_status restrict_sources(const pm_restriction **out, pm_query *query,
                                      const paimon_select *select,
                                      const pm_restriction *restrictions, paimon_error *err) {
  *out = NULL;
  for (const pm_restriction *r = restrictions; r != NULL && select->limit < 0; r = r->next) {
    pm_restriction inner = *r;
    PM_TRY(pm_expr_substitute(&inner.expr, query, inner.expr, select->outputs, select->output_count,
                              err));
    PM_TRY(
        pm_expr_substitute(&inner.expr, query, inner.expr, select->keys, select->key_count, err));
    inner.next = *out;
    PM_ALLOCATED(*out = pm_arena_copy(&query->arena, &inner, sizeof inner));
  }
  return PAIMON_OK;
}

paimon_status pm_plan_select(pm_flow **out, pm_query *query, const paimon_select *select,
                             pm_variable_set wanted, const pm_restriction *restrictions,
                             paimon_error *err) {
  pm_variable_set outputs = {0};
  pm_scope after = {.query = query};
  for (size_t i = 0; i < select->output_count; i++) {
    if (pm_set_has(&wanted, select->outputs[i].variable)) {
      pm_set_add(&outputs, select->outputs[i].variable);
      after.wanted = pm_set_union(after.wanted, pm_expr_variables(select->outputs[i].expr));
    }
  }
  for (size_t i = 0; i < select->order_count; i++) {
    after.wanted = pm_set_union(after.wanted, pm_expr_variables(select->order[i].expr));
  }
  PM_TRY(pm_conjuncts_add_all(&after.conjuncts, query, select->having, select->having_count, err));
  pm_scope rows = {.query = query, .wanted = pm_scope_needs(&after)};
  PM_TRY(pm_conjuncts_add_all(&rows.conjuncts, query, select->where, select->where_count, err));
  PM_TRY(restrict_sources(&restrictions, query, select, restrictions, err));
  PM_TRY(pm_plan_rows(out, &rows, select, restrictions, err));

  pm_flow *flow = *out;
  PM_TRY(pm_plan_last_conjuncts(&after, flow, err));
  after.wanted = pm_set_union(after.wanted, outputs);
  for (size_t i = 0; i < select->output_count; i++) {
    paimon_binding output = select->outputs[i];
    if (pm_set_has(&outputs, output.variable)) {
      PM_TRY(pm_plan_subqueries(&output.expr, &after, flow, err));
      PM_TRY(pm_flow_compute(flow, output, err));
    }
  }
  const bool is_settled = flow->has_one_row && select->limit != 0;
  if (select->order_count > 0 && !is_settled) {
    PM_TRY(plan_sort(&after, flow, select, &outputs, err));
  } else if (select->limit >= 0 && !is_settled) {
    return pm_unsupported(err, "a LIMIT has no ORDER BY");
  }
  flow->variables = outputs;
  return PAIMON_OK;
}
