/* Casts values that were stored under an older schema to their column's current type. */
#pragma once

#include "engine/data/vector/vector.h"

/* The type of a column that a bare file (docs/files.md) declares to hold only NULLs. It looks like
 * a BIGINT, but casts recognise it by its address and can turn it into any type. */
extern const paimon_type pm_type_null;

/* Casts as Java does on reading, in a JVM that runs in UTC. Fields of nested ROWs are matched by
 * id, and a new one is NULL. If Java has no cast between the two types, the error names them. A
 * value on which Java throws fails with PAIMON_INVALID. */
paimon_status pm_cast(paimon_vector **out, const paimon_vector *vector, const paimon_type *from,
                      const paimon_type *to, paimon_error *err);

/* Appends the cast of one scalar that is not NULL. Where there is no rule, or Java throws, it fails
 * with PAIMON_INVALID and appends nothing. */
paimon_status pm_cast_append(paimon_vector *out, pm_value value, const paimon_type *from,
                             const paimon_type *to, paimon_error *err);

/* Whether a cast from `from` to `to` uses any of the stored data. It does not if all the fields of
 * a ROW, or of the ROWs in a collection, have been dropped: Java then reads NULL, as for a new
 * column. The exception is a ROW that is marked `outlives_fields`. */
bool pm_cast_keeps_any(const paimon_type *from, const paimon_type *to);

/* Finds the field of the ROW `from` that becomes the field `index` of `to`, or gives PM_ABSENT. */
size_t pm_cast_source_field(const paimon_type *from, const paimon_type *to, size_t index);

/* Fails as pm_cast does if there is no rule for the pair. */
paimon_status pm_cast_check(const paimon_type *from, const paimon_type *to, paimon_error *err);
