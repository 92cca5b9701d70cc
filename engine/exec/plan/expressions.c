#include "engine/exec/plan/expressions.h"

static void add_used(pm_variable_set *used, const paimon_expr *expr) {
  if (expr == NULL) {
    return;
  }
  if (expr->op == PAIMON_EXPR_VARIABLE) {
    pm_set_add(used, expr->variable);
  }
  if (expr->select != NULL) {
    *used = pm_set_union(*used, pm_outer_variables(expr->select));
  }
  for (size_t i = 0; i < expr->argument_count; i++) {
    add_used(used, expr->arguments[i]);
  }
}

static void add_all_used(pm_variable_set *used, const paimon_expr *const *exprs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    add_used(used, exprs[i]);
  }
}

pm_variable_set pm_expr_variables(const paimon_expr *expr) {
  pm_variable_set used = {0};
  add_used(&used, expr);
  return used;
}

bool pm_expr_has_subquery(const paimon_expr *expr) {
  for (size_t i = 0; i < expr->argument_count; i++) {
    if (pm_expr_has_subquery(expr->arguments[i])) {
      return true;
    }
  }
  return expr->select != NULL;
}

pm_variable_set pm_source_variables(const paimon_source *source) {
  pm_variable_set defined = {0};
  for (size_t i = 0; i < source->column_count; i++) {
    pm_set_add(&defined, source->columns[i].variable);
  }
  for (size_t i = 0; source->select != NULL && i < source->select->output_count; i++) {
    pm_set_add(&defined, source->select->outputs[i].variable);
  }
  return defined;
}

pm_variable_set pm_outer_variables(const paimon_select *select) {
  pm_variable_set used = {0};
  pm_variable_set defined = {0};
  for (size_t i = 0; i < select->source_count; i++) {
    const paimon_source *source = &select->sources[i];
    defined = pm_set_union(defined, pm_source_variables(source));
    add_all_used(&used, source->on, source->on_count);
    if (source->select != NULL) {
      used = pm_set_union(used, pm_outer_variables(source->select));
    }
  }
  add_all_used(&used, select->where, select->where_count);
  add_all_used(&used, select->having, select->having_count);
  for (size_t i = 0; i < select->key_count; i++) {
    pm_set_add(&defined, select->keys[i].variable);
    add_used(&used, select->keys[i].expr);
  }
  for (size_t i = 0; i < select->aggregate_count; i++) {
    pm_set_add(&defined, select->aggregates[i].variable);
    add_used(&used, select->aggregates[i].argument);
  }
  for (size_t i = 0; i < select->output_count; i++) {
    add_used(&used, select->outputs[i].expr);
  }
  for (size_t i = 0; i < select->order_count; i++) {
    add_used(&used, select->order[i].expr);
  }
  return pm_set_difference(used, defined);
}

static const paimon_expr *keep(pm_query *query, paimon_expr expr) {
  return pm_arena_copy(&query->arena, &expr, sizeof expr);
}

const paimon_expr *pm_expr_new(pm_query *query, paimon_expr_op op, paimon_domain domain,
                               const paimon_expr *const *arguments, size_t count) {
  const paimon_expr **copy = PM_NEW(&query->arena, const paimon_expr *, count);
  if (copy == NULL) {
    return NULL;
  }
  for (size_t i = 0; i < count; i++) {
    if ((copy[i] = arguments[i]) == NULL) {
      return NULL;
    }
  }
  return keep(
      query, (paimon_expr){.op = op, .domain = domain, .arguments = copy, .argument_count = count});
}

const paimon_expr *pm_expr_of_variable(pm_query *query, size_t variable, paimon_domain domain) {
  return keep(query,
              (paimon_expr){.op = PAIMON_EXPR_VARIABLE, .domain = domain, .variable = variable});
}

const paimon_expr *pm_expr_of_integer(pm_query *query, int64_t value) {
  return keep(query, (paimon_expr){.op = PAIMON_EXPR_CONSTANT,
                                   .domain = PAIMON_DOMAIN_INTEGER,
                                   .constant.integer = value});
}

const paimon_expr *pm_expr_join(pm_query *query, paimon_expr_op op,
                                const paimon_expr *const *conditions, size_t count) {
  return count == 1 ? conditions[0]
                    : pm_expr_new(query, op, PAIMON_DOMAIN_INTEGER, conditions, count);
}

paimon_status pm_expr_replace(const paimon_expr **out, pm_query *query, const paimon_expr *expr,
                              pm_expr_replacer replacer, void *context, paimon_error *err) {
  const paimon_expr *replacement = NULL;
  PM_TRY(replacer(&replacement, expr, context, err));
  if (replacement != NULL) {
    *out = replacement;
    return PAIMON_OK;
  }
  const paimon_expr **changed = NULL;
  for (size_t i = 0; i < expr->argument_count; i++) {
    const paimon_expr *argument;
    PM_TRY(pm_expr_replace(&argument, query, expr->arguments[i], replacer, context, err));
    if (argument != expr->arguments[i] && changed == NULL) {
      PM_ALLOCATED(changed = pm_arena_copy(&query->arena, expr->arguments,
                                           expr->argument_count * sizeof *changed));
    }
    if (changed != NULL) {
      changed[i] = argument;
    }
  }
  if (changed != NULL) {
    paimon_expr copy = *expr;
    copy.arguments = changed;
    PM_ALLOCATED(expr = keep(query, copy));
  }
  *out = expr;
  return PAIMON_OK;
}

typedef struct substitution {
  const paimon_binding *bindings;
  size_t count;
} substitution;

static paimon_status substitute(const paimon_expr **out, const paimon_expr *expr, void *context,
                                paimon_error *err) {
  (void)err;
  const substitution *s = context;
  for (size_t i = 0; expr->op == PAIMON_EXPR_VARIABLE && i < s->count; i++) {
    if (s->bindings[i].variable == expr->variable) {
      *out = s->bindings[i].expr;
    }
  }
  return PAIMON_OK;
}

paimon_status pm_expr_substitute(const paimon_expr **out, pm_query *query, const paimon_expr *expr,
                                 const paimon_binding *bindings, size_t count, paimon_error *err) {
  substitution s = {bindings, count};
  return pm_expr_replace(out, query, expr, substitute, &s, err);
}
