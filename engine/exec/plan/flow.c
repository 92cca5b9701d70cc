#include "engine/exec/plan/flow.h"

#include "engine/exec/expr/evaluate.h"
#include "engine/exec/group/group.h"
#include "engine/exec/plan/estimates.h"
#include "engine/exec/sort/sort.h"
#include "engine/exec/source.h"

static void sink_clear(void *self) {
  pm_exec_sink *sink = self;
  pm_join_table_free(sink->index);
  pm_operator_free(sink->op);
  *sink = (pm_exec_sink){0};
}

paimon_status pm_exec_sink_new(pm_exec_sink **out, pm_query *query, paimon_error *err) {
  PM_ALLOCATED(*out = PM_NEW(&query->arena, pm_exec_sink, 1));
  return pm_arena_adopt(&query->arena, *out, sink_clear) ? PAIMON_OK : pm_no_memory(err);
}

/* ---- Adding steps ---- */

typedef enum step_kind { STEP_FILTER, STEP_COMPUTE, STEP_PROBE } step_kind;

typedef struct pm_flow_step {
  struct pm_flow_step *previous;
  step_kind kind;
  const paimon_expr *condition;
  paimon_binding binding;
  pm_probe_plan probe;
  pm_exec_sink *other; /* The other side of a probe, and the variables that it has. */
  pm_variable_set other_variables;
  pm_operator *op; /* While the flow runs. Adjacent filters share one, as do computations. */
} step;

static paimon_status add_step(pm_flow *flow, step added, paimon_error *err) {
  added.previous = flow->last_step;
  step *kept = pm_arena_copy(&flow->query->arena, &added, sizeof added);
  PM_ALLOCATED(kept);
  flow->last_step = kept;
  return PAIMON_OK;
}

paimon_status pm_flow_filter(pm_flow *flow, const paimon_expr *condition, paimon_error *err) {
  flow->rows *= pm_selectivity(flow->query, condition);
  return add_step(flow, (step){.kind = STEP_FILTER, .condition = condition}, err);
}

paimon_status pm_flow_compute(pm_flow *flow, paimon_binding binding, paimon_error *err) {
  pm_variable_info *info = &flow->query->variables[binding.variable];
  info->layout = pm_domain_layout(binding.expr->domain);
  if (binding.expr->op == PAIMON_EXPR_VARIABLE) {
    const pm_variable_info *original = &flow->query->variables[binding.expr->variable];
    info->original = original->original != NULL ? original->original : original;
    info->most_values = original->most_values;
    info->source_rows = original->source_rows;
  }
  pm_set_add(&flow->variables, binding.variable);
  return add_step(flow, (step){.kind = STEP_COMPUTE, .binding = binding}, err);
}

/* Whether the expression is a variable whose stored values need no conversion. */
static bool is_ready(const pm_query *query, const paimon_expr *expr) {
  if (expr->op != PAIMON_EXPR_VARIABLE) {
    return false;
  }
  const pm_variable_info *info = &query->variables[expr->variable];
  const bool may_have_nan = info->source != NULL && expr->domain == PAIMON_DOMAIN_REAL;
  return !may_have_nan && info->layout == pm_domain_layout(expr->domain);
}

paimon_status pm_flow_evaluate(size_t *out, pm_flow *flow, const paimon_expr *expr,
                               pm_variable_set *taken, paimon_error *err) {
  if (is_ready(flow->query, expr) && !pm_set_has(taken, expr->variable)) {
    *out = expr->variable;
  } else {
    PM_TRY(pm_query_new_variable(out, flow->query, expr->domain, err));
    PM_TRY(pm_flow_compute(flow, (paimon_binding){*out, expr}, err));
  }
  pm_set_add(taken, *out);
  return PAIMON_OK;
}

paimon_status pm_flow_probe(pm_flow *flow, pm_probe_plan plan, const pm_flow *other,
                            pm_variables other_keys, paimon_error *err) {
  pm_query *query = flow->query;
  if (!query->is_dry_run) {
    PM_TRY(pm_join_table_new(&other->sink->index, &query->exec, other->sink->op, other_keys, err));
  }
  plan.table = other->sink->index;
  if (plan.kind == PM_JOIN_INNER || plan.kind == PM_JOIN_LEFT) {
    flow->variables = pm_set_union(flow->variables, other->variables);
    flow->has_one_row &= other->has_one_row;
  } else if (plan.kind != PM_JOIN_SEMI) {
    pm_set_add(&flow->variables, plan.mark);
  }
  const step added = {
      .kind = STEP_PROBE, .probe = plan, .other = other->sink, .other_variables = other->variables};
  return add_step(flow, added, err);
}

paimon_status pm_flow_narrow(pm_flow *flow, const paimon_expr *expr, const pm_flow *other,
                             size_t key, paimon_error *err) {
  const pm_query *query = flow->query;
  if (query->is_dry_run || flow->start != PM_FROM_TABLE || expr->op != PAIMON_EXPR_VARIABLE) {
    return PAIMON_OK;
  }
  const pm_variable_info *column = &query->variables[expr->variable];
  if (column->original != NULL) {
    column = column->original;
  }
  /* The keys of a whole table usually match every row that refers to them. */
  const double unfiltered_rows = query->variables[key].source_rows;
  const bool may_reject_many = unfiltered_rows == 0 || other->rows < 0.6 * unfiltered_rows ||
                               other->rows < 0.2 * column->most_values;
  if (column->source != flow->table->source || !may_reject_many) {
    return PAIMON_OK;
  }
  return pm_table_scan_narrow(flow->table, column, other->sink->op, key, err);
}

/* ---- Making operators ---- */

/* The operators are made from the last step to the first, since each must know what is wanted after
 * it. */
typedef struct chain {
  pm_query *query;
  step *step;        /* The last step that has no operator yet. */
  pm_operator *head; /* The operator that takes that step's rows. */
  pm_variable_set wanted;
} chain;

static size_t count_alike(const step *last) {
  size_t count = 0;
  for (const step *s = last; s != NULL && s->kind == last->kind; s = s->previous) {
    count++;
  }
  return count;
}

static paimon_status make_filter(pm_operator **out, chain *c, paimon_error *err) {
  const size_t count = count_alike(c->step);
  const paimon_expr **conditions = PM_NEW(&c->query->arena, const paimon_expr *, count);
  PM_ALLOCATED(conditions);
  pm_variables kept;
  PM_TRY(pm_query_list(&kept, c->query, c->wanted, err));
  for (size_t i = count; i-- > 0; c->step = c->step->previous) {
    conditions[i] = c->step->condition;
    c->wanted = pm_set_union(c->wanted, pm_expr_variables(conditions[i]));
  }
  return pm_where_new(out, &c->query->exec, conditions, count, kept, c->head, err);
}

/* Makes one operator for the last computations that do not use each other's results. It makes none
 * if none of their results is wanted. */
static paimon_status make_compute(pm_operator **out, chain *c, paimon_error *err) {
  paimon_binding *bindings = PM_NEW(&c->query->arena, paimon_binding, count_alike(c->step));
  PM_ALLOCATED(bindings);
  size_t count = 0;
  pm_variable_set used = {0};
  pm_variable_set computed = {0};
  for (; c->step != NULL && c->step->kind == STEP_COMPUTE; c->step = c->step->previous) {
    const paimon_binding binding = c->step->binding;
    if (pm_set_has(&used, binding.variable)) {
      break;
    }
    if (pm_set_has(&c->wanted, binding.variable)) {
      bindings[count++] = binding;
      pm_set_add(&computed, binding.variable);
      used = pm_set_union(used, pm_expr_variables(binding.expr));
    }
  }
  if (count == 0) {
    return PAIMON_OK;
  }
  pm_variables kept;
  c->wanted = pm_set_difference(c->wanted, computed);
  PM_TRY(pm_query_list(&kept, c->query, c->wanted, err));
  c->wanted = pm_set_union(c->wanted, used);
  return pm_compute_new(out, &c->query->exec, bindings, count, kept, c->head, err);
}

static paimon_status list_payload(pm_probe_plan *plan, pm_query *query, pm_variable_set variables,
                                  paimon_error *err) {
  pm_variables list;
  PM_TRY(pm_query_list(&list, query, variables, err));
  pm_payload *payload = PM_NEW(&query->arena, pm_payload, list.count);
  PM_ALLOCATED(payload);
  for (size_t i = 0; i < list.count; i++) {
    payload[i] = (pm_payload){list.items[i], query->variables[list.items[i]].layout};
  }
  plan->payload = payload;
  plan->payload_count = list.count;
  return PAIMON_OK;
}

static paimon_status make_probe(pm_operator **out, chain *c, paimon_error *err) {
  pm_probe_plan *plan = &c->step->probe;
  pm_variable_set added = c->step->other_variables;
  PM_TRY(list_payload(plan, c->query, pm_set_intersection(c->wanted, added), err));
  if (plan->kind == PM_JOIN_EXISTS || plan->kind == PM_JOIN_IN) {
    pm_set_add(&added, plan->mark);
  }
  PM_TRY(pm_query_list(&plan->kept, c->query, pm_set_difference(c->wanted, added), err));
  c->wanted = pm_set_union(c->wanted, pm_set_of(plan->keys));
  pm_variable_set tested = {0};
  for (size_t i = 0; i < plan->condition_count; i++) {
    tested = pm_set_union(tested, pm_expr_variables(plan->conditions[i]));
  }
  PM_TRY(pm_query_list(&plan->tested, c->query, tested, err));
  c->wanted = pm_set_difference(pm_set_union(c->wanted, tested), added);
  c->step = c->step->previous;
  return pm_join_probe_new(out, &c->query->exec, plan, c->head, err);
}

static paimon_status make_operators(chain *c, paimon_error *err) {
  while (c->step != NULL) {
    step *owner = c->step;
    if (owner->kind == STEP_FILTER) {
      PM_TRY(make_filter(&owner->op, c, err));
    } else if (owner->kind == STEP_COMPUTE) {
      PM_TRY(make_compute(&owner->op, c, err));
    } else {
      PM_TRY(make_probe(&owner->op, c, err));
    }
    if (owner->op != NULL) {
      c->head = owner->op;
    }
  }
  return PAIMON_OK;
}

paimon_status pm_flow_open(pm_operator **head, pm_variable_set *wanted, const pm_flow *flow,
                           pm_operator *last, paimon_error *err) {
  chain c = {flow->query, flow->last_step, last, *wanted};
  PM_TRY(make_operators(&c, err));
  *head = c.head;
  *wanted = c.wanted;
  return PAIMON_OK;
}

void pm_flow_close(const pm_flow *flow) {
  for (step *s = flow->last_step; s != NULL; s = s->previous) {
    pm_operator_free(s->op);
    s->op = NULL;
  }
}

/* ---- Running ---- */

static paimon_status push_sorted(const pm_exec *exec, pm_operator *sort, pm_operator *next,
                                 paimon_error *err) {
  for (pm_sender sender = {0};; sender.sequence++) {
    paimon_vector *frame;
    PM_TRY(pm_interrupt_check(&exec->interrupt, err));
    PM_TRY(pm_sort_next(&frame, sort, err));
    if (frame == NULL) {
      return PAIMON_OK;
    }
    const paimon_status status = next->push(next, frame, sender, err);
    pm_release(frame);
    PM_TRY(status);
  }
}

static paimon_status push_rows(const pm_flow *flow, pm_variable_set wanted, pm_operator *last,
                               paimon_error *err) {
  pm_operator *head;
  PM_TRY(pm_flow_open(&head, &wanted, flow, last, err));
  switch (flow->start) {
    case PM_FROM_TABLE:
      return pm_table_scan_push(flow->table, &wanted, head, err);
    case PM_FROM_COLLECTED:
      return pm_push_collected(&flow->query->exec, flow->sink->op, head, err);
    case PM_FROM_GROUPS:
      return pm_group_finish(flow->sink->op, head, err);
    default:
      return push_sorted(&flow->query->exec, flow->sink->op, head, err);
  }
}

/* Frees the operators of a flow that has run, and the rows that they read, so that later pipelines
 * can have the memory. */
static void free_pipeline(pm_flow *flow) {
  pm_flow_close(flow);
  for (step *s = flow->last_step; s != NULL; s = s->previous) {
    if (s->other != NULL) {
      sink_clear(s->other);
    }
  }
  if (flow->sink != NULL) {
    sink_clear(flow->sink);
  }
}

paimon_status pm_flow_run(pm_flow *flow, pm_variable_set wanted, pm_exec_sink *sink,
                          pm_flow_start next_start, paimon_error *err) {
  const paimon_status status =
      flow->query->is_dry_run ? PAIMON_OK : push_rows(flow, wanted, sink->op, err);
  free_pipeline(flow);
  flow->start = next_start;
  flow->table = NULL;
  flow->sink = sink;
  flow->last_step = NULL;
  return status;
}

paimon_status pm_flow_collect(pm_flow *flow, pm_variable_set wanted, size_t most_bytes,
                              paimon_error *err) {
  pm_query *query = flow->query;
  flow->variables = pm_set_intersection(flow->variables, wanted);
  if (flow->start == PM_FROM_COLLECTED && flow->last_step == NULL) {
    return PAIMON_OK;
  }
  pm_exec_sink *sink;
  pm_variables kept;
  PM_TRY(pm_exec_sink_new(&sink, query, err));
  PM_TRY(pm_query_list(&kept, query, flow->variables, err));
  for (size_t i = 0; i < kept.count; i++) {
    if (query->variables[kept.items[i]].layout >= PAIMON_LAYOUT_LIST) {
      return pm_unsupported(err, "a join would have to hold a nested column");
    }
  }
  if (!query->is_dry_run) {
    PM_TRY(pm_collect_new(&sink->op, &query->exec, kept, most_bytes, err));
  }
  PM_TRY(pm_flow_run(flow, flow->variables, sink, PM_FROM_COLLECTED, err));
  if (!query->is_dry_run) {
    flow->rows = (double)pm_collect_rows(sink->op);
  }
  return PAIMON_OK;
}
