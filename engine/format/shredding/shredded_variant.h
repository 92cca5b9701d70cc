/* Reads shredded variants, whose common fields Parquet stores as typed columns. Each level is a
 * group of two fields: `value`, in the binary Variant encoding, and `typed_value`, which is a
 * scalar, a list of such groups, or a struct of one per key. The top group also has `metadata`. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/data/variant/variant.h"

typedef struct pm_shredded_variant pm_shredded_variant;

/* Whether a VARIANT column is shredded, given its type in the file. */
bool pm_variant_is_shredded(const paimon_type *stored);
/* Checks `*stored`, the column's type in the file, and makes a plan that borrows it. If `wanted`
 * lists paths within the variant, the columns that they do not need are removed from `*stored`. */
paimon_status pm_shredded_variant_plan(const pm_shredded_variant **out, const paimon_type **stored,
                                       pm_arena *arena, const pm_selection *wanted,
                                       paimon_error *err);
/* Appends one row of `stored`, which is not NULL, to a VARIANT vector. */
paimon_status pm_shredded_variant_append(paimon_vector *variants, const pm_shredded_variant *plan,
                                         pm_variant_writer *writer, const paimon_vector *stored,
                                         size_t row, paimon_error *err);
