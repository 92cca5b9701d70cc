/* Questions about the shape of expressions. */
#pragma once

#include "paimonlite/sys/select.h"

/* Whether two expressions are written alike, and so give the same values. Two subqueries are equal
 * only if they are the same struct. */
bool pm_expr_equal(const paimon_expr *a, const paimon_expr *b);
