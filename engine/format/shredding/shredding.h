/* Reassembles shredded variants and maps: those that a file has split into several columns. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/format/format.h"

/* The plan for reassembling one column of one file. It lives in an arena and never changes. */
typedef struct pm_shredding pm_shredding;

/* If the file shreds `column` or something in it, gives a plan and the type to ask the format for.
 * Otherwise `*out` is NULL and `*stored` is the column's own type. If `wanted` is not NULL, the
 * keys and paths that it does not select may be missing from the reassembled values. */
paimon_status pm_shredding_plan(const pm_shredding **out, const paimon_type **stored,
                                pm_arena *arena, const pm_footer *footer, const pm_field *column,
                                const pm_selection *wanted, paimon_error *err);
/* Turns a vector of the stored type into one of the column's type. */
paimon_status pm_shredding_assemble(paimon_vector **out, const pm_shredding *plan,
                                    const paimon_vector *stored, paimon_error *err);
