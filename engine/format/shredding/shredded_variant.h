/* Reads variants that Parquet stores shredded. Each level is a group with two fields. `value` is in
 * the Variant encoding. `typed_value` is a scalar, a list of such groups, or a struct with one such
 * group for each key. The top group also has the variant's `metadata`. */
#pragma once

#include "engine/data/type/selection.h"
#include "engine/data/variant/variant.h"

typedef struct pm_shredded_variant pm_shredded_variant;

/* Whether a variant column that a file describes as `stored` is shredded. */
bool pm_variant_is_shredded(const paimon_type *stored);
/* Checks the shape of `*stored` and makes a plan, which borrows it. If only some paths are
 * `wanted`, it removes the columns that they do not need from `*stored`. */
paimon_status pm_shredded_variant_plan(const pm_shredded_variant **out, const paimon_type **stored,
                                       pm_arena *arena, const pm_selection *wanted,
                                       paimon_error *err);
/* Appends one row of `stored`, which is not NULL, to a VARIANT vector. */
paimon_status pm_shredded_variant_append(paimon_vector *variants, const pm_shredded_variant *plan,
                                         pm_variant_writer *writer, const paimon_vector *stored,
                                         size_t row, paimon_error *err);
