/* Hash joins. The rows of one side are collected and indexed by their keys, and an operator then
 * looks up each row of the other side. Keys are variables in their domains' layouts, and the two
 * sides' keys match in number and in domain. A NULL key matches nothing, and -0.0 matches 0.0. */
#pragma once

#include "engine/data/predicate/predicate.h"
#include "engine/exec/operator.h"

typedef struct pm_join_table pm_join_table;

/* Indexes the rows of `collect` (engine/exec/source.h), which must outlive the table. There is at
 * least one key. It declines if the index does not fit in the budget. */
paimon_status pm_join_table_new(pm_join_table **out, const pm_exec *exec, pm_operator *collect,
                                pm_variables keys, paimon_error *err);
void pm_join_table_free(pm_join_table *table);

/* Makes a predicate that holds at least for the values that the variable `key` has in `collect`, so
 * that a scan of the other side can skip files, pages and rows. It tests the column at `position`,
 * whose stored `type` is an integer, a time of up to 64 bits, or a string. `*out` is NULL for
 * any other type. It borrows nothing from `collect`. */
paimon_status pm_key_predicate(const pm_predicate **out, pm_arena *arena, pm_operator *collect,
                               size_t key, size_t position, const paimon_type *type,
                               paimon_error *err);

typedef enum pm_join_kind {
  PM_JOIN_INNER,
  PM_JOIN_LEFT,   /* A row with no match is passed on once, with NULL for the table's variables. */
  PM_JOIN_SEMI,   /* Passes on, once, each row that has a match. */
  PM_JOIN_EXISTS, /* Passes on every row, with `mark` set to whether it has a match. */
  PM_JOIN_IN,     /* The same for one key and no condition, but with the NULLs of SQL's IN. */
} pm_join_kind;

/* A variable that comes from the table, and the layout that it has even if the table is empty. */
typedef struct pm_payload {
  size_t variable;
  paimon_layout layout;
} pm_payload;

typedef struct pm_probe_plan {
  pm_join_kind kind;
  const pm_join_table *table;
  pm_variables keys;
  /* A match must also meet these. They may use any variable of the frame or of the table. */
  const paimon_expr *const *conditions;
  size_t condition_count;
  pm_variables tested; /* The variables that the conditions use. */
  pm_variables kept;   /* The frame's variables to pass on. */
  const pm_payload *payload;
  size_t payload_count;
  size_t mark;
} pm_probe_plan;

/* The rows keep their order, and a row's matches come in the order of the table's rows. */
paimon_status pm_join_probe_new(pm_operator **out, const pm_exec *exec, const pm_probe_plan *plan,
                                pm_operator *next, paimon_error *err);
