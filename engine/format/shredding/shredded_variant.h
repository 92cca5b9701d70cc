/* Variants that Parquet stores shredded. Each level is a group of `value`, in the Variant encoding,
 * and `typed_value`: a scalar, a list of such groups, or a group of them by key. The top one also
 * has the `metadata`. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/data/variant/variant.h"

typedef struct pm_shredded_variant pm_shredded_variant;

/* Whether a variant column that a file describes as `stored` is shredded. */
bool pm_variant_is_shredded(const paimon_type *stored);
/* Checks the shape of `*stored`, which the plan borrows. If only some paths are `wanted`, takes the
 * columns that they do not need out of it. */
paimon_status pm_shredded_variant_plan(const pm_shredded_variant **out, const paimon_type **stored,
                                       pm_arena *arena, const pm_selection *wanted,
                                       paimon_error *err);
/* Appends one row of `stored`, which is not NULL, to a VARIANT vector. */
paimon_status pm_shredded_variant_append(paimon_vector *variants, const pm_shredded_variant *plan,
                                         pm_variant_writer *writer, const paimon_vector *stored,
                                         size_t row, paimon_error *err);
