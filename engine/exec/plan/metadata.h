/* Answers count(*), min and max over a whole table from its manifests, without reading its rows. */
#pragma once

#include "engine/exec/plan/flow.h"

/* If it can, it makes `flow`, which gives the rows of `select` before grouping, give the select's
 * one group instead, and sets `*answered`. */
paimon_status pm_aggregate_from_metadata(bool *answered, pm_flow *flow, const paimon_select *select,
                                         paimon_error *err);
