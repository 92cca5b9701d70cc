/* The two starts of a pipeline: a table, and rows that an earlier pipeline has kept. Both push from
 * all threads, and return once every frame has been pushed. Little work starts no thread. */
#pragma once

#include "engine/exec/operator.h"

/* Reads the splits of `scan` with the filter of `builder`, whose projection it sets. */
paimon_status pm_push_table(const pm_exec *exec, paimon_read_builder *builder,
                            const paimon_scan *scan, const paimon_source_column *columns,
                            size_t count, pm_operator *next, paimon_error *err);

/* An operator that keeps the variables `kept` in memory. It declines once they take more than the
 * budget grants, or more than `most_bytes`. */
paimon_status pm_collect_new(pm_operator **out, const pm_exec *exec, pm_variables kept,
                             size_t most_bytes, paimon_error *err);
/* Once nothing more is pushed: gives the frames, in their source's order, and returns their number.
 * The operator owns them. */
size_t pm_collect_frames(paimon_vector *const **out, pm_operator *collect);
size_t pm_collect_rows(const pm_operator *collect);
/* Pushes the kept frames. It may be called more than once. */
paimon_status pm_push_collected(const pm_exec *exec, pm_operator *collect, pm_operator *next,
                                paimon_error *err);
