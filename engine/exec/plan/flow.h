/* A flow is a pipeline that is still being planned: a start, and the steps that its rows will take.
 * Its operators are made only when it is run, and then pass on only the variables that are wanted.
 * A flow runs once. */
#pragma once

#include "engine/exec/join/join.h"
#include "engine/exec/plan/expressions.h"
#include "engine/exec/plan/table_scan.h"

/* An operator that keeps what is pushed to it. The query's arena frees what is left in it. */
typedef struct pm_exec_sink {
  pm_operator *op; /* NULL in a dry run. */
  pm_join_table *index;
} pm_exec_sink;

paimon_status pm_exec_sink_new(pm_exec_sink **out, pm_query *query, paimon_error *err);

typedef enum pm_flow_start {
  PM_FROM_TABLE,
  PM_FROM_COLLECTED,
  PM_FROM_GROUPS,
  PM_FROM_SORTED,
} pm_flow_start;

typedef struct pm_flow {
  pm_query *query;
  pm_flow_start start;
  pm_table_scan *table; /* For PM_FROM_TABLE. The other starts have a sink. */
  pm_exec_sink *sink;
  struct pm_flow_step *last_step;
  pm_variable_set variables; /* Those that its rows can have. */
  double rows;               /* An estimate. It is exact just after pm_flow_collect. */
  bool has_one_row;          /* It is sure to have at most one row. */
} pm_flow;

/* ---- Adding steps ---- */

paimon_status pm_flow_filter(pm_flow *flow, const paimon_expr *condition, paimon_error *err);
paimon_status pm_flow_compute(pm_flow *flow, paimon_binding binding, paimon_error *err);
/* Gives a variable that has the value of `expr` in its domain's layout, computing it if need be.
 * The variable is not in `taken`, and is added to it. */
paimon_status pm_flow_evaluate(size_t *out, pm_flow *flow, const paimon_expr *expr,
                               pm_variable_set *taken, paimon_error *err);
/* Adds a join with `other`, which has just been collected, on its variables `other_keys`. The
 * caller fills in the plan's kind, keys, conditions and mark. */
paimon_status pm_flow_probe(pm_flow *flow, pm_probe_plan plan, const pm_flow *other,
                            pm_variables other_keys, paimon_error *err);

/* Says that a row will be dropped later unless `expr` is among the values of the variable `key` in
 * `other`, which has just been collected. If `expr` is a column of the table that the flow starts
 * from, its scan can then skip such rows. */
paimon_status pm_flow_narrow(pm_flow *flow, const paimon_expr *expr, const pm_flow *other,
                             size_t key, paimon_error *err);

/* ---- Running ---- */

/* For a caller that pushes the rows itself: makes the operators that lead from `*head` to `last`.
 * `*wanted` changes from the variables that `last` needs to those that `*head` needs. */
paimon_status pm_flow_open(pm_operator **head, pm_variable_set *wanted, const pm_flow *flow,
                           pm_operator *last, paimon_error *err);
/* Frees those operators. */
void pm_flow_close(const pm_flow *flow);

/* Pushes the variables `wanted` of the flow's rows to the sink's operator. The flow then starts
 * again from that sink, with no steps, and the caller sets its `variables`. */
paimon_status pm_flow_run(pm_flow *flow, pm_variable_set wanted, pm_exec_sink *sink,
                          pm_flow_start next_start, paimon_error *err);
/* Runs the flow, and keeps in memory those of its variables that are in `wanted`. It declines if
 * they outgrow the budget or `most_bytes`. */
paimon_status pm_flow_collect(pm_flow *flow, pm_variable_set wanted, size_t most_bytes,
                              paimon_error *err);
