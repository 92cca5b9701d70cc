/* Taking data from the Arrow C Data Interface; engine/include/paimonlite/paimon.h has the other
 * direction. Neither function releases what it is given, and their results do not depend on it. The
 * interface has no buffer sizes, so those are trusted; lengths, offsets and indexes are checked
 * against each other.
 */
#pragma once

#include "engine/data/vector/vector.h"

/* The type that suits `schema`. Times have milliseconds, fixed lists of numbers are VECTORs,
 * unsigned integers widen, dictionaries give their values' type, and the null type is BIGINT.
 * Fields get the ids that Java gives the columns of a new table. */
paimon_status pm_arrow_type(const paimon_type **out, pm_arena *arena,
                            const struct ArrowSchema *schema, paimon_error *err);

/* Copies `array` into a vector of `type`. Struct fields are matched by name, and none may be
 * missing or left over. Any Arrow form of the same kind of value will do; decimals and times are
 * rounded as in SQL writes. What SQL writes refuse (out of range, too long, bad UTF-8, NULL where
 * the type is NOT NULL) fails with PAIMON_INVALID and the names of the fields around it. */
paimon_status pm_arrow_import(paimon_vector **out, const struct ArrowArray *array,
                              const struct ArrowSchema *schema, const paimon_type *type,
                              paimon_error *err);

/* Renames a node of a schema that paimon_type_export made and, if `zone` is not NULL, puts that in
 * the place of a timestamp's. */
paimon_status pm_arrow_relabel(struct ArrowSchema *schema, const char *name, const char *zone,
                               paimon_error *err);
