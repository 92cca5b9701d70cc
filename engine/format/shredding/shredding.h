/* Columns that a file stores taken apart: shredded variants and shared-shredding maps. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/format/format.h"

/* How to put one column of one file together. It lives in an arena and never changes. */
typedef struct pm_shredding pm_shredding;

/* If the file stores `column`, or something in it, taken apart, gives the plan and the type to ask
 * the format for. Otherwise `*out` is NULL and `*stored` is the column's own type. Keys and paths
 * that `wanted`, which may be NULL, does not select can be missing from what is put together. */
paimon_status pm_shredding_plan(const pm_shredding **out, const paimon_type **stored,
                                pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                const pm_selection *wanted, paimon_error *err);
/* Turns a vector of the stored type into one of the column's type. */
paimon_status pm_shredding_assemble(paimon_vector **out, const pm_shredding *plan,
                                    const paimon_vector *stored, paimon_error *err);
