/* The operators that evaluate expressions. An expression here has no subquery. Equal parts of an
 * operator's expressions are evaluated once. */
#pragma once

#include "engine/exec/operator.h"

/* Passes on the variables `kept` of the rows for which all the conditions are true. */
paimon_status pm_where_new(pm_operator **out, const pm_exec *exec,
                           const paimon_expr *const *conditions, size_t count, pm_variables kept,
                           pm_operator *next, paimon_error *err);

/* Passes on the variables `kept`, and those that the bindings define. */
paimon_status pm_compute_new(pm_operator **out, const pm_exec *exec, const paimon_binding *bindings,
                             size_t count, pm_variables kept, pm_operator *next, paimon_error *err);

/* Conditions that are prepared for testing frames, on one thread at a time. */
typedef struct pm_conditions pm_conditions;

paimon_status pm_conditions_new(pm_conditions **out, const paimon_expr *const *conditions,
                                size_t count, paimon_error *err);
/* Lists the rows for which all the conditions are true. `rows` needs room for the frame's length
 * and 8 more. */
paimon_status pm_conditions_select(uint32_t *rows, size_t *count, pm_conditions *conditions,
                                   const paimon_vector *frame, paimon_error *err);
void pm_conditions_free(pm_conditions *conditions);
