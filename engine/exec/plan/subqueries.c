/* Turns the subqueries of expressions into joins, so that each runs once and not once for each row.
 *
 * A correlated subquery loses the conjuncts that refer to the outer row. Its equalities become the
 * keys of the join, and a scalar subquery is grouped by them. If the outer rows are far fewer than
 * the subquery's, they are collected first, and their keys narrow the subquery's scans. */
#include "engine/exec/expr/tree.h"
#include "engine/exec/plan/estimates.h"
#include "engine/exec/plan/planner.h"
#include "engine/exec/source.h"
#include "engine/read/table.h"

static bool is_correlated(const paimon_select *select) {
  return !pm_set_is_empty(pm_outer_variables(select));
}

static pm_variable_set only(size_t variable) {
  return pm_set_of((pm_variables){&variable, 1});
}

static const paimon_expr *planned_value(const pm_query *query, const paimon_expr *subquery,
                                        const pm_variable_set *variables) {
  for (const pm_planned_subquery *p = query->subqueries; p != NULL; p = p->next) {
    if (pm_expr_equal(p->subquery, subquery) &&
        pm_set_is_within(pm_expr_variables(p->value), *variables)) {
      return p->value;
    }
  }
  return NULL;
}

static paimon_status remember(pm_query *query, const paimon_expr *subquery,
                              const paimon_expr *value, paimon_error *err) {
  const pm_planned_subquery planned = {query->subqueries, subquery, value};
  PM_ALLOCATED(query->subqueries = pm_arena_copy(&query->arena, &planned, sizeof planned));
  return PAIMON_OK;
}

/* ---- Scalar subqueries that are constants ---- */

static paimon_status read_constant(paimon_expr *out, pm_query *query, const paimon_vector *column,
                                   paimon_error *err) {
  const pm_value value = pm_vector_get(column, 0);
  out->is_null = value.null;
  if (value.null) {
    return PAIMON_OK;
  }
  if (out->domain == PAIMON_DOMAIN_BYTES) {
    out->constant.size = value.bytes.size;
    PM_ALLOCATED(out->constant.bytes =
                     pm_arena_copy(&query->arena, value.bytes.data, value.bytes.size));
  } else if (out->domain == PAIMON_DOMAIN_REAL) {
    out->constant.real = value.real;
  } else {
    out->constant.integer = value.integer;
  }
  return PAIMON_OK;
}

static paimon_status run_scalar(const paimon_expr **out, pm_query *query,
                                const paimon_expr *subquery, paimon_error *err) {
  const size_t output = subquery->select->outputs[0].variable;
  pm_flow *flow;
  PM_TRY(pm_plan_select(&flow, query, subquery->select, only(output), NULL, err));
  if (!flow->has_one_row) {
    return pm_unsupported(err, "a scalar subquery may have several rows");
  }
  PM_TRY(pm_flow_collect(flow, only(output), SIZE_MAX, err));
  paimon_expr *constant = PM_NEW(&query->arena, paimon_expr, 1);
  PM_ALLOCATED(*out = constant);
  *constant = (paimon_expr){.op = PAIMON_EXPR_CONSTANT,
                            .domain = subquery->domain,
                            .type = subquery->type,
                            .is_null = true};
  paimon_vector *const *frames;
  if (!query->is_dry_run && pm_collect_frames(&frames, flow->sink->op) > 0) {
    PM_TRY(read_constant(constant, query, frames[0]->children[output], err));
  }
  return PAIMON_OK;
}

static paimon_status replace_constant(const paimon_expr **out, const paimon_expr *expr,
                                      void *context, paimon_error *err) {
  pm_query *query = context;
  if (expr->op != PAIMON_EXPR_SCALAR || is_correlated(expr->select)) {
    return PAIMON_OK;
  }
  if ((*out = planned_value(query, expr, &(pm_variable_set){0})) != NULL) {
    return PAIMON_OK;
  }
  PM_TRY(run_scalar(out, query, expr, err));
  return remember(query, expr, *out, err);
}

paimon_status pm_plan_constants(pm_query *query, pm_conjunct *conjuncts, paimon_error *err) {
  for (pm_conjunct *c = conjuncts; c != NULL; c = c->next) {
    if (c->has_subquery && !c->is_done) {
      PM_TRY(pm_expr_replace(&c->expr, query, c->expr, replace_constant, query, err));
      c->has_subquery = pm_expr_has_subquery(c->expr);
    }
  }
  return PAIMON_OK;
}

/* ---- Joining a subquery ---- */

/* In `terms`, the left sides are the outer query's and the right sides the subquery's. */
typedef struct subquery_join {
  pm_scope *scope;
  pm_flow *outer;
  pm_join_terms terms;
  pm_probe_plan plan;
  const pm_restriction *restrictions;
} subquery_join;

static double largest_table_rows(const paimon_select *select) {
  double largest = 0;
  for (size_t i = 0; i < select->source_count; i++) {
    const paimon_source *source = &select->sources[i];
    if (source->select != NULL) {
      largest = PM_MAX(largest, largest_table_rows(source->select));
    } else {
      const pm_snapshot *snapshot = paimon_read_builder_table(source->table)->store->snapshot;
      largest = PM_MAX(largest, snapshot == NULL ? 0 : (double)snapshot->total_records);
    }
  }
  return largest;
}

/* Computes the outer keys. If that pays, it collects the outer rows and sets `restrictions`. */
static paimon_status prepare_outer(subquery_join *j, const paimon_select *select,
                                   paimon_error *err) {
  pm_query *query = j->scope->query;
  j->plan.conditions = j->terms.conditions;
  j->plan.condition_count = j->terms.condition_count;
  PM_TRY(pm_plan_keys(&j->plan.keys, j->outer, &j->terms, true, err));
  /* An IN whose value is wanted must see all of its subquery, since that value also depends on
   * whether the subquery has a NULL, or any row at all. So its scans are never narrowed. */
  if (query->is_dry_run || j->plan.kind == PM_JOIN_IN ||
      j->outer->rows * PM_FAR_FEWER_ROWS >= largest_table_rows(select)) {
    return PAIMON_OK;
  }
  const pm_variable_set kept = pm_set_union(pm_scope_needs(j->scope), pm_set_of(j->plan.keys));
  PM_TRY(pm_flow_collect(j->outer, kept, SIZE_MAX, err));
  pm_restriction *restrictions = PM_NEW(&query->arena, pm_restriction, j->terms.count);
  PM_ALLOCATED(restrictions);
  for (size_t i = 0; i < j->terms.count; i++) {
    restrictions[i] = (pm_restriction){j->restrictions, j->terms.equalities[i].right, j->outer,
                                       j->plan.keys.items[i]};
    j->restrictions = &restrictions[i];
  }
  return PAIMON_OK;
}

/* Collects the subquery's rows with the variables `payload`, and adds the probe to the outer flow.
 */
static paimon_status probe_inner(subquery_join *j, pm_flow *inner, pm_variable_set payload,
                                 paimon_error *err) {
  pm_query *query = j->scope->query;
  pm_variables keys;
  PM_TRY(pm_plan_keys(&keys, inner, &j->terms, false, err));
  PM_TRY(pm_flow_collect(inner, pm_set_union(payload, pm_set_of(keys)), SIZE_MAX, err));
  if (j->plan.kind == PM_JOIN_SEMI) {
    for (size_t i = 0; i < j->terms.count; i++) {
      PM_TRY(pm_flow_narrow(j->outer, j->terms.equalities[i].left, inner, keys.items[i], err));
    }
    const double rows = j->outer->rows;
    j->outer->rows =
        PM_MIN(rows, pm_join_rows(query, j->terms.equalities, j->terms.count, rows, inner->rows));
  } else if (j->plan.kind != PM_JOIN_LEFT) {
    PM_TRY(pm_query_new_variable(&j->plan.mark, query, PAIMON_DOMAIN_INTEGER, err));
    pm_set_add(&j->scope->wanted, j->plan.mark);
  }
  return pm_flow_probe(j->outer, j->plan, inner, keys, err);
}

static paimon_status join_in(subquery_join *j, const paimon_expr *value,
                             const paimon_select *select, paimon_error *err) {
  pm_query *query = j->scope->query;
  const paimon_binding output = select->outputs[0];
  if (is_correlated(select)) {
    return pm_unsupported(err, "the subquery of an IN refers to the query around it");
  }
  if (value->domain != output.expr->domain) {
    return pm_unsupported(err, "the two sides of an IN have different types");
  }
  pm_equality equality = {value, pm_expr_of_variable(query, output.variable, value->domain)};
  PM_ALLOCATED(equality.right);
  j->terms = (pm_join_terms){.equalities = &equality, .count = 1};
  pm_flow *inner;
  PM_TRY(prepare_outer(j, select, err));
  PM_TRY(pm_plan_select(&inner, query, select, only(output.variable), j->restrictions, err));
  return probe_inner(j, inner, (pm_variable_set){0}, err);
}

/* Sets up the scope of a correlated subquery without the conjuncts that refer to the outer row, and
 * makes those the terms of the join. */
static paimon_status split_correlation(pm_scope *inner, subquery_join *j,
                                       const paimon_select *select, paimon_error *err) {
  pm_query *query = j->scope->query;
  const pm_variable_set outer = pm_outer_variables(select);
  paimon_select rest = *select;
  rest.where_count = rest.output_count = rest.order_count = 0;
  if (is_correlated(&rest) || !pm_set_is_within(outer, j->outer->variables)) {
    return pm_unsupported(err, "a subquery refers to the query around it outside its filter");
  }
  if (select->key_count > 0 || select->having_count > 0 || select->limit == 0) {
    return pm_unsupported(err, "a correlated subquery has GROUP BY, HAVING or LIMIT 0");
  }
  pm_variable_set own = {0};
  for (size_t i = 0; i < select->source_count; i++) {
    own = pm_set_union(own, pm_source_variables(&select->sources[i]));
  }
  *inner = (pm_scope){.query = query};
  PM_TRY(pm_conjuncts_add_all(&inner->conjuncts, query, select->where, select->where_count, err));
  PM_TRY(pm_take_equalities(&j->terms, query, inner->conjuncts, &outer, &own, err));
  PM_TRY(pm_take_conditions(&j->terms, inner->conjuncts, &outer, err));
  if (j->terms.count == 0) {
    return pm_unsupported(err, "a subquery has no equality with the query around it");
  }
  inner->wanted = pm_condition_variables(&j->terms);
  for (size_t i = 0; i < j->terms.count; i++) {
    inner->wanted = pm_set_union(inner->wanted, pm_expr_variables(j->terms.equalities[i].right));
  }
  return PAIMON_OK;
}

static paimon_status join_exists(subquery_join *j, const paimon_select *select, paimon_error *err) {
  if (select->aggregate_count > 0) {
    return pm_unsupported(err, "the subquery of an EXISTS has aggregates");
  }
  pm_scope scope;
  pm_flow *inner;
  PM_TRY(split_correlation(&scope, j, select, err));
  PM_TRY(prepare_outer(j, select, err));
  PM_TRY(pm_plan_rows(&inner, &scope, select, j->restrictions, err));
  return probe_inner(j, inner, pm_condition_variables(&j->terms), err);
}

/* Gives the subquery's output for the joined rows. An outer row with no group has NULL for every
 * aggregate, which is right except for the counts. */
static paimon_status scalar_value(const paimon_expr **out, pm_query *query,
                                  const paimon_select *select, paimon_error *err) {
  paimon_binding *counts = PM_NEW(&query->arena, paimon_binding, select->aggregate_count);
  PM_ALLOCATED(counts);
  size_t count = 0;
  for (size_t i = 0; i < select->aggregate_count; i++) {
    const paimon_aggregate *a = &select->aggregates[i];
    if (a->op == PAIMON_AGGREGATE_COUNT || a->op == PAIMON_AGGREGATE_COUNT_DISTINCT) {
      const paimon_expr *const arguments[] = {
          pm_expr_of_variable(query, a->variable, PAIMON_DOMAIN_INTEGER),
          pm_expr_of_integer(query, 0)};
      counts[count].variable = a->variable;
      PM_ALLOCATED(counts[count++].expr = pm_expr_new(query, PAIMON_EXPR_COALESCE,
                                                      PAIMON_DOMAIN_INTEGER, arguments, 2));
    }
  }
  return pm_expr_substitute(out, query, select->outputs[0].expr, counts, count, err);
}

static paimon_status join_scalar(const paimon_expr **out, subquery_join *j,
                                 const paimon_select *select, paimon_error *err) {
  pm_query *query = j->scope->query;
  pm_scope scope;
  PM_TRY(split_correlation(&scope, j, select, err));
  if (select->aggregate_count == 0 || j->terms.condition_count > 0 ||
      pm_expr_has_subquery(select->outputs[0].expr)) {
    return pm_unsupported(err, "a correlated subquery is not an aggregate over equal keys");
  }
  PM_TRY(prepare_outer(j, select, err));
  paimon_binding *keys = PM_NEW(&query->arena, paimon_binding, j->terms.count);
  PM_ALLOCATED(keys);
  for (size_t i = 0; i < j->terms.count; i++) {
    const paimon_expr **side = &j->terms.equalities[i].right;
    keys[i].expr = *side;
    PM_TRY(pm_query_new_variable(&keys[i].variable, query, keys[i].expr->domain, err));
    PM_ALLOCATED(*side = pm_expr_of_variable(query, keys[i].variable, keys[i].expr->domain));
  }
  paimon_select grouped = *select;
  grouped.keys = keys;
  grouped.key_count = j->terms.count;
  pm_flow *inner;
  PM_TRY(pm_plan_rows(&inner, &scope, &grouped, j->restrictions, err));
  PM_TRY(scalar_value(out, query, select, err));
  const pm_variable_set used = pm_expr_variables(*out);
  j->scope->wanted = pm_set_union(j->scope->wanted, used);
  return probe_inner(j, inner, used, err);
}

/* ---- Expressions and conjuncts ---- */

typedef struct target {
  pm_scope *scope;
  pm_flow *flow;
} target;

/* Plans an EXISTS or an IN, as a join of the given kind. */
static paimon_status join_test(subquery_join *j, const paimon_expr *test, paimon_error *err) {
  if (test->op == PAIMON_EXPR_EXISTS) {
    return join_exists(j, test->select, err);
  }
  const paimon_expr *value = test->arguments[0];
  PM_TRY(pm_plan_subqueries(&value, j->scope, j->outer, err));
  return join_in(j, value, test->select, err);
}

static paimon_status replace_subquery(const paimon_expr **out, const paimon_expr *expr,
                                      void *context, paimon_error *err) {
  const target *t = context;
  pm_query *query = t->scope->query;
  if (expr->select == NULL || (*out = planned_value(query, expr, &t->flow->variables)) != NULL) {
    return PAIMON_OK;
  }
  subquery_join j = {.scope = t->scope, .outer = t->flow, .plan.kind = PM_JOIN_LEFT};
  if (expr->op != PAIMON_EXPR_SCALAR) {
    j.plan.kind = expr->op == PAIMON_EXPR_EXISTS ? PM_JOIN_EXISTS : PM_JOIN_IN;
    PM_TRY(join_test(&j, expr, err));
    PM_ALLOCATED(*out = pm_expr_of_variable(query, j.plan.mark, PAIMON_DOMAIN_INTEGER));
  } else if (is_correlated(expr->select)) {
    PM_TRY(join_scalar(out, &j, expr->select, err));
  } else {
    PM_TRY(run_scalar(out, query, expr, err));
  }
  return remember(query, expr, *out, err);
}

paimon_status pm_plan_subqueries(const paimon_expr **expr, pm_scope *scope, pm_flow *flow,
                                 paimon_error *err) {
  target t = {scope, flow};
  PM_TRY(pm_expr_replace(expr, scope->query, *expr, replace_subquery, &t, err));
  if (!pm_set_is_within(pm_expr_variables(*expr), flow->variables)) {
    return pm_unsupported(err, "a subquery refers to a query that is not directly around it");
  }
  return PAIMON_OK;
}

static paimon_status plan_conjunct(pm_scope *scope, pm_flow *flow, pm_conjunct *conjunct,
                                   paimon_error *err) {
  const paimon_expr *expr = conjunct->expr;
  if (expr->op == PAIMON_EXPR_EXISTS || expr->op == PAIMON_EXPR_IN_SELECT) {
    subquery_join j = {.scope = scope, .outer = flow, .plan.kind = PM_JOIN_SEMI};
    PM_TRY(join_test(&j, expr, err));
  } else {
    PM_TRY(pm_plan_subqueries(&expr, scope, flow, err));
    PM_TRY(pm_flow_filter(flow, expr, err));
  }
  conjunct->is_done = true;
  return PAIMON_OK;
}

paimon_status pm_plan_memberships(pm_scope *scope, pm_flow *flow, paimon_error *err) {
  for (pm_conjunct *c = scope->conjuncts; c != NULL; c = c->next) {
    if (!c->is_done && c->expr->op == PAIMON_EXPR_IN_SELECT &&
        pm_set_is_within(c->variables, flow->variables)) {
      PM_TRY(plan_conjunct(scope, flow, c, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_plan_last_conjuncts(pm_scope *scope, pm_flow *flow, paimon_error *err) {
  PM_TRY(pm_plan_filters(scope, flow, err));
  for (pm_conjunct *c = scope->conjuncts; c != NULL; c = c->next) {
    if (!c->is_done) {
      PM_TRY(plan_conjunct(scope, flow, c, err));
    }
  }
  return PAIMON_OK;
}
