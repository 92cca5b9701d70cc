#include "engine/exec/plan/query.h"

#include "engine/meta/context.h"

pm_variable_set pm_set_union(pm_variable_set a, pm_variable_set b) {
  for (size_t i = 0; i < PM_SET_WORDS; i++) {
    a.words[i] |= b.words[i];
  }
  return a;
}

pm_variable_set pm_set_intersection(pm_variable_set a, pm_variable_set b) {
  for (size_t i = 0; i < PM_SET_WORDS; i++) {
    a.words[i] &= b.words[i];
  }
  return a;
}

pm_variable_set pm_set_difference(pm_variable_set a, pm_variable_set b) {
  for (size_t i = 0; i < PM_SET_WORDS; i++) {
    a.words[i] &= ~b.words[i];
  }
  return a;
}

pm_variable_set pm_set_of(pm_variables list) {
  pm_variable_set set = {0};
  for (size_t i = 0; i < list.count; i++) {
    pm_set_add(&set, list.items[i]);
  }
  return set;
}

bool pm_set_is_empty(pm_variable_set set) {
  uint64_t any = 0;
  for (size_t i = 0; i < PM_SET_WORDS; i++) {
    any |= set.words[i];
  }
  return any == 0;
}

/* The planner walks expressions as trees, by recursion. These bounds keep that quick and within a
 * thread's stack, even where shared parts make a tree far larger than its text. */
enum { MOST_NODES = 100000, MOST_DEPTH = 200, MOST_SOURCES = 64 };
/* Planning a nested select takes as much of the stack as this many levels of an expression. */
enum { DEPTH_OF_SELECT = 10 };

/* The size of a select, with all its subqueries. */
typedef struct census {
  size_t nodes;
  size_t sources;
  size_t variables; /* One more than the highest that is defined. */
  size_t spares;    /* An upper bound on the variables that the planner adds. */
  bool is_too_deep;
} census;

static void count_select(census *c, const paimon_select *select, size_t depth);

static void count_expr(census *c, const paimon_expr *expr, size_t depth) {
  c->is_too_deep |= depth > MOST_DEPTH;
  if (expr == NULL || c->is_too_deep || ++c->nodes > MOST_NODES) {
    return;
  }
  const bool may_join = expr->op == PAIMON_EXPR_EQUAL &&
                        expr->arguments[0]->op != PAIMON_EXPR_CONSTANT &&
                        expr->arguments[1]->op != PAIMON_EXPR_CONSTANT;
  if (may_join) {
    c->spares += 3; /* A key on each side, and perhaps a key of a subquery's groups. */
  }
  if (expr->select != NULL) {
    c->spares += 3; /* A key on each side, and the mark of whether a row has a match. */
    count_select(c, expr->select, depth + DEPTH_OF_SELECT);
  }
  for (size_t i = 0; i < expr->argument_count; i++) {
    count_expr(c, expr->arguments[i], depth + 1);
  }
}

static void count_exprs(census *c, const paimon_expr *const *exprs, size_t count, size_t depth) {
  for (size_t i = 0; i < count; i++) {
    count_expr(c, exprs[i], depth);
  }
}

static void count_definition(census *c, size_t variable, const paimon_expr *expr, size_t depth) {
  c->variables = PM_MAX(c->variables, variable + 1);
  count_expr(c, expr, depth);
}

static void count_select(census *c, const paimon_select *select, size_t depth) {
  c->is_too_deep |= depth > MOST_DEPTH;
  c->sources += select->source_count;
  c->spares += select->key_count + select->aggregate_count + select->order_count;
  for (size_t i = 0; i < select->source_count && c->sources <= MOST_SOURCES; i++) {
    const paimon_source *source = &select->sources[i];
    for (size_t k = 0; k < source->column_count; k++) {
      count_definition(c, source->columns[k].variable, NULL, depth);
    }
    count_exprs(c, source->on, source->on_count, depth);
    if (source->select != NULL) {
      c->spares += 2; /* The constant keys that join a select of one row. */
      count_select(c, source->select, depth + DEPTH_OF_SELECT);
    }
  }
  count_exprs(c, select->where, select->where_count, depth);
  count_exprs(c, select->having, select->having_count, depth);
  for (size_t i = 0; i < select->key_count; i++) {
    count_definition(c, select->keys[i].variable, select->keys[i].expr, depth);
  }
  for (size_t i = 0; i < select->aggregate_count; i++) {
    count_definition(c, select->aggregates[i].variable, select->aggregates[i].argument, depth);
  }
  for (size_t i = 0; i < select->output_count; i++) {
    count_definition(c, select->outputs[i].variable, select->outputs[i].expr, depth);
  }
  for (size_t i = 0; i < select->order_count; i++) {
    count_expr(c, select->order[i].expr, depth);
  }
}

static paimon_status refuse_size(paimon_error *err) {
  return pm_unsupported(err, "the query is too large for the engine");
}

paimon_status pm_query_init(pm_query *query, const paimon_select *select, paimon_context *context,
                            pm_interrupt interrupt, paimon_error *err) {
  census c = {0};
  count_select(&c, select, 0);
  if (c.is_too_deep || c.nodes > MOST_NODES || c.sources > MOST_SOURCES ||
      c.variables > PM_MOST_VARIABLES) {
    return refuse_size(err);
  }
  query->is_dry_run = context == NULL;
  query->has_joins = c.sources > 1;
  query->variable_count = c.variables;
  query->exec = (pm_exec){.context = context,
                          .interrupt = interrupt,
                          .width = PM_MIN(c.variables + c.spares, (size_t)PM_MOST_VARIABLES)};
  if (context != NULL) {
    query->exec.budget = context->budget;
    query->exec.slots = (size_t)context->threads + 1;
  }
  PM_ALLOCATED(query->variables = PM_NEW(&query->arena, pm_variable_info, query->exec.width));
  return PAIMON_OK;
}

paimon_layout pm_domain_layout(paimon_domain domain) {
  switch (domain) {
    case PAIMON_DOMAIN_REAL:
      return PAIMON_LAYOUT_DOUBLE;
    case PAIMON_DOMAIN_BYTES:
      return PAIMON_LAYOUT_BYTES;
    default:
      return PAIMON_LAYOUT_INT64;
  }
}

paimon_status pm_query_new_variable(size_t *out, pm_query *query, paimon_domain domain,
                                    paimon_error *err) {
  if (query->variable_count == query->exec.width) {
    return refuse_size(err);
  }
  *out = query->variable_count++;
  query->variables[*out].layout = pm_domain_layout(domain);
  return PAIMON_OK;
}

paimon_status pm_query_list(pm_variables *out, pm_query *query, pm_variable_set set,
                            paimon_error *err) {
  size_t count = 0;
  for (size_t i = 0; i < PM_SET_WORDS; i++) {
    count += (size_t)__builtin_popcountll(set.words[i]);
  }
  size_t *items = PM_NEW(&query->arena, size_t, count);
  PM_ALLOCATED(items);
  for (size_t variable = 0, next = 0; next < count; variable++) {
    if (pm_set_has(&set, variable)) {
      items[next++] = variable;
    }
  }
  *out = (pm_variables){items, count};
  return PAIMON_OK;
}
