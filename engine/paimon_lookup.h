/* For callers that read a few rows, again and again. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_LOOKUP_H
#define PAIMONLITE_PAIMON_LOOKUP_H

#include "paimon_read.h"

#ifdef __cplusplus
extern "C" {
#endif

/* True only if opening the table again would give the same schema and snapshot. It costs a fraction
 * of that, and is always false where it could not: off the local file system, for one. */
PAIMON_API bool paimon_table_is_current(const paimon_table *table);

/* A short cut past planning and reading, for a filter that fixes the partition and the start of
 * PAIMON_SORT_KEY. If it sets `*answered`, `*out` is one batch of all the rows that a reader would
 * give, in the same order, or NULL for none. If not, plan and read as usual. The table remembers
 * where keys lie, so the first calls do not answer, and it pays to keep the table open. */
PAIMON_API paimon_status paimon_look_up(paimon_vector **out, bool *answered,
                                        const paimon_read_builder *builder, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
