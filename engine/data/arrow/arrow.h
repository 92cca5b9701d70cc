/* Imports data from the Arrow C Data Interface. The functions for export are public, in
 * paimonlite/paimon.h. An import copies its input and does not release it. Arrow gives no buffer
 * sizes, so we must trust those; lengths, offsets and indexes are checked against each other. */
#pragma once

#include "engine/data/vector/vector.h"

/* Chooses the Paimon type for `schema`. A time finer than milliseconds becomes TIME(3), a fixed
 * list of numbers a VECTOR, and the null type BIGINT. Unsigned integers widen, and a dictionary
 * takes its values' type. Fields get the ids that Java gives the columns of a new table. */
paimon_status pm_arrow_type(const paimon_type **out, pm_arena *arena,
                            const struct ArrowSchema *schema, paimon_error *err);

/* Copies `array` into a vector of `type`. Struct fields are matched by name, and none may be
 * missing or left over. Any Arrow form of the same kind of value will do; decimals and times are
 * rounded as in an INSERT. A value that an INSERT would refuse (out of range, too long, bad UTF-8,
 * NULL in a NOT NULL type) fails with PAIMON_INVALID, and the message names its field. */
paimon_status pm_arrow_import(paimon_vector **out, const struct ArrowArray *array,
                              const struct ArrowSchema *schema, const paimon_type *type,
                              paimon_error *err);

/* Renames a node of a schema that paimon_type_export made. If `zone` is not NULL, it also replaces
 * the time zone of a timestamp. */
paimon_status pm_arrow_relabel(struct ArrowSchema *schema, const char *name, const char *zone,
                               paimon_error *err);
