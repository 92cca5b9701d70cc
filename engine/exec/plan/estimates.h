/* Guesses how many rows a filter or a join leaves. A wrong guess costs time, but changes no row. */
#pragma once

#include "engine/exec/plan/conjuncts.h"

/* The share of rows for which the condition is true. */
double pm_selectivity(const pm_query *query, const paimon_expr *condition);
/* The same for several conditions together. Two bounds on one column count as one range. */
double pm_joint_selectivity(const pm_query *query, const paimon_expr *const *conditions,
                            size_t count);

/* How many different values the expression has before any filter. `rows` is the answer if nothing
 * is known. */
double pm_distinct_values(const pm_query *query, const paimon_expr *expr, double rows);

/* The rows that an inner join on these equalities gives. */
double pm_join_rows(const pm_query *query, const pm_equality *equalities, size_t count,
                    double left_rows, double right_rows);
