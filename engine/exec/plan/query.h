/* The state of one query while it is planned and run.
 *
 * Planning and running take turns. The planner runs the small parts of a query first, and uses
 * their real sizes and keys to plan the larger ones. To check a query's shape, it takes the same
 * steps in a dry run, in which no table is read. */
#pragma once

#include "engine/base/arena.h"
#include "engine/exec/operator.h"

/* ---- Sets of variables ---- */

enum { PM_SET_WORDS = 16, PM_MOST_VARIABLES = 64 * PM_SET_WORDS };

/* All zeros is the empty set. */
typedef struct pm_variable_set {
  uint64_t words[PM_SET_WORDS];
} pm_variable_set;

static inline bool pm_set_has(const pm_variable_set *set, size_t variable) {
  return set->words[variable / 64] >> variable % 64 & 1;
}

static inline void pm_set_add(pm_variable_set *set, size_t variable) {
  set->words[variable / 64] |= UINT64_C(1) << variable % 64;
}

pm_variable_set pm_set_union(pm_variable_set a, pm_variable_set b);
pm_variable_set pm_set_intersection(pm_variable_set a, pm_variable_set b);
pm_variable_set pm_set_difference(pm_variable_set a, pm_variable_set b);
pm_variable_set pm_set_of(pm_variables list);
bool pm_set_is_empty(pm_variable_set set);

static inline bool pm_set_is_within(pm_variable_set part, pm_variable_set whole) {
  return pm_set_is_empty(pm_set_difference(part, whole));
}

/* ---- The query ---- */

typedef struct pm_variable_info {
  paimon_layout layout;
  /* For a table's column: its stored type, its position, and the table. Otherwise NULL and 0. A dry
   * run sets only `source`. */
  const paimon_type *stored_type;
  size_t position;
  const paimon_source *source;
  const struct pm_variable_info *original; /* The variable that it is a copy of, or NULL. */
  /* Estimates for the relation that defines the variable, before any filter or join. They are 0 if
   * unknown. */
  double most_values;
  double source_rows;
} pm_variable_info;

/* A subquery that has been planned already, and the expression that now gives its value. */
typedef struct pm_planned_subquery {
  const struct pm_planned_subquery *next;
  const paimon_expr *subquery;
  const paimon_expr *value;
} pm_planned_subquery;

typedef struct pm_query {
  pm_arena arena; /* It owns all that the planner makes. */
  pm_exec exec;
  bool is_dry_run;
  bool has_joins; /* It reads more than one source, if its subqueries are counted. */
  pm_variable_info *variables;
  size_t variable_count; /* Those from here up to the width of `exec` are free for the planner. */
  const pm_planned_subquery *subqueries;
} pm_query;

/* Sets up a zeroed query for `select`, or declines a select that is too large to plan. With no
 * context, it is a dry run. The caller releases the arena, even on failure. */
paimon_status pm_query_init(pm_query *query, const paimon_select *select, paimon_context *context,
                            pm_interrupt interrupt, paimon_error *err);

paimon_layout pm_domain_layout(paimon_domain domain);
/* Gives an unused variable for values of `domain`. */
paimon_status pm_query_new_variable(size_t *out, pm_query *query, paimon_domain domain,
                                    paimon_error *err);
/* Lists the variables of a set in ascending order. */
paimon_status pm_query_list(pm_variables *out, pm_query *query, pm_variable_set set,
                            paimon_error *err);
