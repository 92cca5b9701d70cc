/* Casts values that were stored under an older schema to their column's current type. */
#pragma once

#include "engine/data/vector/vector.h"

/* The type of a column that a data file outside any table (docs/files.md) declares as always NULL.
 * Its members are those of BIGINT, but casts recognise its address and turn it into any type. */
extern const paimon_type pm_type_null;

/* Casts as Java does on reading, in a JVM that runs in UTC. Fields of nested ROWs are matched by
 * id, and a new one is NULL. If Java has no cast between the two types, the error names them. A
 * value on which Java throws fails with PAIMON_INVALID. */
paimon_status pm_cast(paimon_vector **out, const paimon_vector *vector, const paimon_type *from,
                      const paimon_type *to, paimon_error *err);

/* Appends the cast of one scalar that is not NULL. If Java has no such cast, or throws on this
 * value, it fails with PAIMON_INVALID and appends nothing. */
paimon_status pm_cast_append(paimon_vector *out, pm_value value, const paimon_type *from,
                             const paimon_type *to, paimon_error *err);

/* Whether a column stored as `from` is still read once its type is `to`. It is not if every stored
 * field of its ROW (even a ROW within a list or map) has since been dropped: Java then gives NULL,
 * as for a new column. A ROW with `outlives_fields` (type.h) is always read. */
bool pm_cast_keeps_any(const paimon_type *from, const paimon_type *to);

/* Finds the field of the ROW `from` that becomes the field `index` of `to`, or gives PM_ABSENT. */
size_t pm_cast_source_field(const paimon_type *from, const paimon_type *to, size_t index);

/* Fails with pm_cast's error if there is no cast from `from` to `to`. */
paimon_status pm_cast_check(const paimon_type *from, const paimon_type *to, paimon_error *err);
