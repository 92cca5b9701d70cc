/* Chooses the order of a select's joins while it runs them.
 *
 * Each source starts as a flow. We take the flow with the fewest rows, collect it, and add it as a
 * probe to the neighbour with which it gives the fewest. The neighbour's scan is narrowed to the
 * collected keys. So small tables filter large ones before those are read, and the largest flow is
 * never held in memory. */
#include "engine/exec/plan/estimates.h"
#include "engine/exec/plan/planner.h"

/* ---- The terms of one join ---- */

static paimon_status find_equalities(pm_join_terms *out, pm_query *query, pm_conjunct *conjuncts,
                                     const pm_variable_set *left, const pm_variable_set *right,
                                     paimon_error *err) {
  size_t most = 1;
  for (const pm_conjunct *c = conjuncts; c != NULL; c = c->next) {
    most++;
  }
  *out = (pm_join_terms){.equalities = PM_NEW(&query->arena, pm_equality, most),
                         .conditions = PM_NEW(&query->arena, const paimon_expr *, most)};
  PM_ALLOCATED(out->equalities);
  PM_ALLOCATED(out->conditions);
  for (const pm_conjunct *c = conjuncts; c != NULL; c = c->next) {
    if (pm_conjunct_joins(&out->equalities[out->count], c, left, right)) {
      out->count++;
    }
  }
  return PAIMON_OK;
}

paimon_status pm_take_equalities(pm_join_terms *out, pm_query *query, pm_conjunct *conjuncts,
                                 const pm_variable_set *left, const pm_variable_set *right,
                                 paimon_error *err) {
  PM_TRY(find_equalities(out, query, conjuncts, left, right, err));
  for (pm_conjunct *c = conjuncts; c != NULL; c = c->next) {
    pm_equality unused;
    c->is_done |= pm_conjunct_joins(&unused, c, left, right);
  }
  return PAIMON_OK;
}

paimon_status pm_take_conditions(pm_join_terms *terms, pm_conjunct *conjuncts,
                                 const pm_variable_set *variables, paimon_error *err) {
  for (pm_conjunct *c = conjuncts; c != NULL; c = c->next) {
    if (c->is_done || pm_set_is_empty(pm_set_intersection(c->variables, *variables))) {
      continue;
    }
    if (c->has_subquery) {
      return pm_unsupported(err, "the condition of a join has a subquery");
    }
    terms->conditions[terms->condition_count++] = c->expr;
    c->is_done = true;
  }
  return PAIMON_OK;
}

paimon_status pm_plan_keys(pm_variables *out, pm_flow *flow, const pm_join_terms *terms,
                           bool is_left, paimon_error *err) {
  size_t *keys = PM_NEW(&flow->query->arena, size_t, terms->count);
  PM_ALLOCATED(keys);
  pm_variable_set taken = {0};
  for (size_t i = 0; i < terms->count; i++) {
    const pm_equality *e = &terms->equalities[i];
    PM_TRY(pm_flow_evaluate(&keys[i], flow, is_left ? e->left : e->right, &taken, err));
  }
  *out = (pm_variables){keys, terms->count};
  return PAIMON_OK;
}

pm_variable_set pm_condition_variables(const pm_join_terms *terms) {
  pm_variable_set variables = {0};
  for (size_t i = 0; i < terms->condition_count; i++) {
    variables = pm_set_union(variables, pm_expr_variables(terms->conditions[i]));
  }
  return variables;
}

/* ---- Inner joins ---- */

/* The right side of a LEFT JOIN, which waits until its left side is one flow. */
typedef struct optional {
  pm_flow *flow;
  pm_conjunct *on;
} optional;

typedef struct joining {
  pm_scope *scope;
  pm_flow **flows;
  size_t count;
  optional *optionals;
  size_t first_optional;
} joining;

/* A side with one row and no equality must match every row of the other. A hash join does that if
 * both sides have the same constant as their key. */
static paimon_status add_constant_key(pm_join_terms *terms, pm_query *query, paimon_error *err) {
  const paimon_expr *zero = pm_expr_of_integer(query, 0);
  PM_ALLOCATED(zero);
  terms->equalities[terms->count++] = (pm_equality){zero, zero};
  return PAIMON_OK;
}

/* Collects `small`, and makes `large` look its rows up. */
static paimon_status join_inner(pm_scope *scope, pm_flow *large, pm_flow *small,
                                paimon_error *err) {
  pm_query *query = scope->query;
  pm_join_terms terms;
  PM_TRY(pm_take_equalities(&terms, query, scope->conjuncts, &large->variables, &small->variables,
                            err));
  if (terms.count == 0) {
    PM_TRY(add_constant_key(&terms, query, err));
  }
  pm_probe_plan plan = {.kind = PM_JOIN_INNER};
  pm_variables keys;
  PM_TRY(pm_plan_keys(&keys, small, &terms, false, err));
  PM_TRY(
      pm_flow_collect(small, pm_set_union(pm_scope_needs(scope), pm_set_of(keys)), SIZE_MAX, err));
  for (size_t i = 0; i < terms.count; i++) {
    PM_TRY(pm_flow_narrow(large, terms.equalities[i].left, small, keys.items[i], err));
  }
  PM_TRY(pm_plan_keys(&plan.keys, large, &terms, true, err));
  PM_TRY(pm_flow_probe(large, plan, small, keys, err));
  large->rows = pm_join_rows(query, terms.equalities, terms.count, large->rows, small->rows);
  return pm_plan_filters(scope, large, err);
}

typedef struct choice {
  bool is_made;
  size_t small;
  size_t large;
  double rows;
} choice;

static paimon_status consider(choice *best, const joining *j, size_t small, size_t large,
                              paimon_error *err) {
  const pm_flow *s = j->flows[small];
  const pm_flow *l = j->flows[large];
  if (best->is_made && best->small != small && j->flows[best->small]->rows <= s->rows) {
    return PAIMON_OK;
  }
  pm_join_terms terms;
  PM_TRY(find_equalities(&terms, s->query, j->scope->conjuncts, &l->variables, &s->variables, err));
  const double rows = pm_join_rows(s->query, terms.equalities, terms.count, l->rows, s->rows);
  if ((terms.count > 0 || s->has_one_row) &&
      (!best->is_made || best->small != small || rows < best->rows)) {
    *best = (choice){true, small, large, rows};
  }
  return PAIMON_OK;
}

/* Joins flows until no two that are left have an equality between them. */
static paimon_status join_all_inner(joining *j, paimon_error *err) {
  for (;;) {
    choice best = {0};
    for (size_t small = 0; small < j->count; small++) {
      for (size_t large = 0; large < j->count; large++) {
        if (large != small) {
          PM_TRY(consider(&best, j, small, large, err));
        }
      }
    }
    if (!best.is_made) {
      return PAIMON_OK;
    }
    PM_TRY(join_inner(j->scope, j->flows[best.large], j->flows[best.small], err));
    j->flows[best.small] = j->flows[--j->count];
  }
}

/* ---- Left joins ---- */

static paimon_status refuse_product(paimon_error *err) {
  return pm_unsupported(err, "a join has no equality between its sides");
}

static paimon_status join_left(pm_scope *scope, pm_flow *left, const optional *right,
                               paimon_error *err) {
  pm_flow *other = right->flow;
  pm_join_terms terms;
  const pm_variable_set both = pm_set_union(left->variables, other->variables);
  PM_TRY(pm_take_equalities(&terms, scope->query, right->on, &left->variables, &other->variables,
                            err));
  PM_TRY(pm_take_conditions(&terms, right->on, &both, err));
  if (terms.count == 0) {
    return refuse_product(err);
  }
  pm_probe_plan plan = {.kind = PM_JOIN_LEFT,
                        .conditions = terms.conditions,
                        .condition_count = terms.condition_count};
  PM_TRY(pm_plan_keys(&plan.keys, left, &terms, true, err));
  if (left->rows * PM_FAR_FEWER_ROWS < other->rows) {
    PM_TRY(pm_flow_collect(left, pm_set_union(pm_scope_needs(scope), pm_set_of(plan.keys)),
                           SIZE_MAX, err));
    for (size_t i = 0; i < terms.count; i++) {
      PM_TRY(pm_flow_narrow(other, terms.equalities[i].right, left, plan.keys.items[i], err));
    }
  }
  pm_variables keys;
  PM_TRY(pm_plan_keys(&keys, other, &terms, false, err));
  const double rows =
      pm_join_rows(scope->query, terms.equalities, terms.count, left->rows, other->rows);
  PM_TRY(
      pm_flow_collect(other, pm_set_union(pm_scope_needs(scope), pm_set_of(keys)), SIZE_MAX, err));
  PM_TRY(pm_flow_probe(left, plan, other, keys, err));
  left->rows = PM_MAX(left->rows, rows);
  return pm_plan_filters(scope, left, err);
}

static paimon_status attach_optional(joining *j, const optional *right, paimon_error *err) {
  const pm_variable_set needed =
      pm_set_difference(pm_conjuncts_variables(right->on), right->flow->variables);
  for (size_t i = 0; i < j->count; i++) {
    if (pm_set_is_within(needed, j->flows[i]->variables)) {
      return join_left(j->scope, j->flows[i], right, err);
    }
  }
  return refuse_product(err);
}

/* ---- All sources ---- */

/* Only the conditions in ON may filter the right side of a LEFT JOIN before the join. */
static paimon_status add_optional(joining *j, const paimon_source *source, paimon_error *err) {
  pm_query *query = j->scope->query;
  pm_scope on = {.query = query, .wanted = pm_scope_needs(j->scope)};
  optional *right = &j->optionals[--j->first_optional];
  PM_TRY(pm_conjuncts_add_all(&on.conjuncts, query, source->on, source->on_count, err));
  PM_TRY(pm_plan_constants(query, on.conjuncts, err));
  for (const pm_conjunct *c = on.conjuncts; c != NULL; c = c->next) {
    if (c->has_subquery) {
      return pm_unsupported(err, "the condition of a LEFT JOIN has a subquery");
    }
  }
  PM_TRY(pm_plan_source(&right->flow, &on, source, NULL, err));
  right->on = on.conjuncts;
  j->scope->wanted = pm_set_union(j->scope->wanted, pm_conjuncts_variables(right->on));
  return PAIMON_OK;
}

paimon_status pm_plan_joins(pm_flow **out, pm_scope *scope, const paimon_select *select,
                            const pm_restriction *restrictions, paimon_error *err) {
  pm_arena *arena = &scope->query->arena;
  const size_t count = select->source_count;
  joining j = {scope, PM_NEW(arena, pm_flow *, count), 0, PM_NEW(arena, optional, count), count};
  PM_ALLOCATED(j.flows);
  PM_ALLOCATED(j.optionals);
  PM_TRY(pm_plan_constants(scope->query, scope->conjuncts, err));
  /* An ON clause adds to what is needed of the sources before it, so we go from last to first. The
   * optional sources fill their array from its end. */
  for (size_t i = count; i-- > 0;) {
    if (select->sources[i].is_optional) {
      PM_TRY(add_optional(&j, &select->sources[i], err));
    } else {
      PM_TRY(pm_plan_source(&j.flows[j.count++], scope, &select->sources[i], restrictions, err));
    }
  }
  for (size_t i = 0; i < j.count; i++) {
    PM_TRY(pm_plan_memberships(scope, j.flows[i], err));
  }
  PM_TRY(join_all_inner(&j, err));
  for (size_t i = j.first_optional; i < count; i++) {
    PM_TRY(attach_optional(&j, &j.optionals[i], err));
    PM_TRY(join_all_inner(&j, err));
  }
  if (j.count != 1) {
    return refuse_product(err);
  }
  *out = j.flows[0];
  return pm_plan_last_conjuncts(scope, *out, err);
}
