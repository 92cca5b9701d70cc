/* Plans the read of one table, or of one select in FROM, with the conditions that concern only
 * it. */
#include "engine/exec/plan/estimates.h"
#include "engine/exec/plan/planner.h"

static bool is_testable(const pm_conjunct *conjunct, const pm_variable_set *variables) {
  return !conjunct->is_done && !conjunct->has_subquery &&
         pm_set_is_within(conjunct->variables, *variables);
}

paimon_status pm_plan_filters(pm_scope *scope, pm_flow *flow, paimon_error *err) {
  for (pm_conjunct *c = scope->conjuncts; c != NULL; c = c->next) {
    if (is_testable(c, &flow->variables)) {
      PM_TRY(pm_flow_filter(flow, c->expr, err));
      c->is_done = true;
    }
  }
  return PAIMON_OK;
}

typedef struct condition_list {
  const paimon_expr **items;
  size_t count;
} condition_list;

/* Takes the conjuncts that need only `variables`. From an OR over several sources it adds what that
 * implies for this one, and leaves the OR to be tested again. */
static paimon_status take_own_conditions(condition_list *out, pm_scope *scope,
                                         const pm_variable_set *variables, paimon_error *err) {
  size_t most = 0;
  for (const pm_conjunct *c = scope->conjuncts; c != NULL; c = c->next) {
    most++;
  }
  *out = (condition_list){PM_NEW(&scope->query->arena, const paimon_expr *, most), 0};
  PM_ALLOCATED(out->items);
  for (pm_conjunct *c = scope->conjuncts; c != NULL; c = c->next) {
    const paimon_expr *own = NULL;
    if (is_testable(c, variables)) {
      own = c->expr;
      c->is_done = true;
    } else if (!c->is_done && c->expr->op == PAIMON_EXPR_OR) {
      PM_TRY(pm_implied_condition(&own, scope->query, c->expr, variables, err));
    }
    if (own != NULL) {
      out->items[out->count++] = own;
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_table(pm_flow **out, pm_query *query, const paimon_source *source,
                                condition_list own, paimon_error *err) {
  pm_flow *flow = *out = PM_NEW(&query->arena, pm_flow, 1);
  PM_ALLOCATED(flow);
  *flow = (pm_flow){.query = query, .variables = pm_source_variables(source)};
  PM_TRY(pm_table_scan_new(&flow->table, query, source, err));
  for (size_t i = 0; i < own.count; i++) {
    bool taken;
    PM_TRY(pm_table_scan_offer(&taken, flow->table, own.items[i], err));
    if (!taken) {
      PM_TRY(pm_flow_filter(flow, own.items[i], err));
    }
  }
  PM_TRY(pm_table_scan_plan(flow->table, err));
  if (query->has_joins) {
    pm_table_scan_estimate(flow->table);
  }
  flow->rows = flow->table->stored_rows * pm_joint_selectivity(query, own.items, own.count);
  return PAIMON_OK;
}

/* Replaces a list of conditions with a copy that has room for `extra` more. */
static const paimon_expr **with_room(pm_query *query, const paimon_expr *const *conditions,
                                     size_t count, size_t extra) {
  const paimon_expr **copy = PM_NEW(&query->arena, const paimon_expr *, count + extra);
  if (copy != NULL) {
    pm_copy(copy, conditions, count * sizeof *copy);
  }
  return copy;
}

/* Moves conditions on a select's outputs into a copy of the select, so that they reach its scans.
 * Those that must stay outside are left in `own`. */
static paimon_status push_into_select(paimon_select *select, pm_query *query, condition_list *own,
                                      paimon_error *err) {
  const paimon_expr **where = with_room(query, select->where, select->where_count, own->count);
  PM_ALLOCATED(select->where = where);
  pm_variable_set keys = {0};
  for (size_t i = 0; i < select->key_count; i++) {
    pm_set_add(&keys, select->keys[i].variable);
  }
  size_t left = 0;
  for (size_t i = 0; i < own->count; i++) {
    const paimon_expr *inner;
    PM_TRY(pm_expr_substitute(&inner, query, own->items[i], select->outputs, select->output_count,
                              err));
    const bool is_before_groups =
        !pm_select_is_grouped(select) ||
        (select->key_count > 0 && pm_set_is_within(pm_expr_variables(inner), keys));
    if (select->limit < 0 && is_before_groups && !pm_expr_has_subquery(inner)) {
      PM_TRY(pm_expr_substitute(&where[select->where_count++], query, inner, select->keys,
                                select->key_count, err));
    } else {
      own->items[left++] = own->items[i];
    }
  }
  own->count = left;
  return PAIMON_OK;
}

static paimon_status plan_inner_select(pm_flow **out, pm_scope *scope, const paimon_source *source,
                                       condition_list own, const pm_restriction *restrictions,
                                       paimon_error *err) {
  paimon_select *select = pm_arena_copy(&scope->query->arena, source->select, sizeof *select);
  PM_ALLOCATED(select);
  if (!pm_set_is_empty(pm_outer_variables(select))) {
    return pm_unsupported(err, "a subquery in FROM refers to a query around it");
  }
  PM_TRY(push_into_select(select, scope->query, &own, err));
  pm_variable_set wanted = pm_scope_needs(scope);
  for (size_t i = 0; i < own.count; i++) {
    wanted = pm_set_union(wanted, pm_expr_variables(own.items[i]));
  }
  PM_TRY(pm_plan_select(out, scope->query, select, wanted, restrictions, err));
  for (size_t i = 0; i < own.count; i++) {
    PM_TRY(pm_flow_filter(*out, own.items[i], err));
  }
  return PAIMON_OK;
}

paimon_status pm_plan_source(pm_flow **out, pm_scope *scope, const paimon_source *source,
                             const pm_restriction *restrictions, paimon_error *err) {
  const pm_variable_set variables = pm_source_variables(source);
  condition_list own;
  PM_TRY(take_own_conditions(&own, scope, &variables, err));
  if (source->select != NULL) {
    return plan_inner_select(out, scope, source, own, restrictions, err);
  }
  PM_TRY(plan_table(out, scope->query, source, own, err));
  pm_flow *flow = *out;
  for (const pm_restriction *r = restrictions; r != NULL; r = r->next) {
    if (r->expr->op == PAIMON_EXPR_VARIABLE && pm_set_has(&variables, r->expr->variable)) {
      PM_TRY(pm_flow_narrow(flow, r->expr, r->keys, r->key, err));
      flow->rows *=
          PM_MIN(r->keys->rows / pm_distinct_values(scope->query, r->expr, flow->rows), 1);
    }
  }
  return PAIMON_OK;
}
