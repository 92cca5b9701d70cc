/* Bringing values that were stored under an older schema to the current one. */
#pragma once

#include "engine/data/vector/vector.h"

/* The type of a column that a bare file declares to hold only NULLs. It passes for a BIGINT, but is
 * known by its address, and can be cast to any type. */
extern const paimon_type pm_type_null;

/* Casts as Java does on reading, in a JVM that runs in UTC. Fields of nested ROWs are matched by
 * id, and a new one is NULL. A pair of types that Java has no rule for is refused by name, and a
 * value on which Java throws fails with PAIMON_INVALID. */
paimon_status pm_cast(paimon_vector **out, const paimon_vector *vector, const paimon_type *from,
                      const paimon_type *to, paimon_error *err);

/* Appends the cast of one scalar that is not NULL. Where there is no rule, or Java throws, it fails
 * with PAIMON_INVALID and appends nothing. */
paimon_status pm_cast_append(paimon_vector *out, pm_value value, const paimon_type *from,
                             const paimon_type *to, paimon_error *err);

/* Whether anything stored as `from` is still part of `to`. A ROW whose fields have all been dropped
 * since is not, nor a collection of such ROWs: Java reads it as NULL, like a new column. The
 * exception is a ROW that is marked `outlives_fields`. */
bool pm_cast_keeps_any(const paimon_type *from, const paimon_type *to);

/* The position in the ROW `from` of what becomes the field `index` of `to`, or PM_ABSENT. */
size_t pm_cast_source_field(const paimon_type *from, const paimon_type *to, size_t index);

/* Fails as pm_cast does if there is no rule for the pair. */
paimon_status pm_cast_check(const paimon_type *from, const paimon_type *to, paimon_error *err);
