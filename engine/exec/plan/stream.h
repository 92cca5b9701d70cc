/* Hands out the rows of a select that only filters one table and computes from its rows, in bounded
 * memory. Few rows are collected, as for any select. More are read as the caller asks for them.
 *
 * The engine may not decline once it has given a row. So if any expression could decline, all rows
 * are first computed and thrown away. */
#pragma once

#include "engine/exec/plan/flow.h"

typedef struct pm_row_stream pm_row_stream;

/* Whether `flow`, which is the plan of `select`, is of that kind. */
bool pm_row_stream_suits(const pm_flow *flow, const paimon_select *select);
/* Starts the flow. The query's arena owns `*out`, and the select must outlive it. */
paimon_status pm_row_stream_new(pm_row_stream **out, pm_flow *flow, const paimon_select *select,
                                pm_variable_set wanted, paimon_error *err);
/* Gives a frame, which the caller releases, or NULL at the end. */
paimon_status pm_row_stream_next(paimon_vector **out, pm_row_stream *stream, paimon_error *err);
