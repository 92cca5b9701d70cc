/* Finds the first few rows of a sorted read, and decodes as little else as it can. */
#pragma once

#include "engine/exec/order/pass.h"

/* Gives a pass that has the first `limit` rows, which is at least 1, with the columns `wanted`.
 * `stored_rows` is the size of the request's scan. */
paimon_status pm_top_rows(pm_pass **out, const paimon_sort_request *request, const size_t *wanted,
                          size_t count, size_t limit, int64_t stored_rows, paimon_error *err);
