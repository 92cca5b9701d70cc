/* Values from the text that people type. */
#ifndef PAIMON_DATA_PARSE_H
#define PAIMON_DATA_PARSE_H

#include "engine/data/vector.h"

/* A scalar, in any form that docs/sql.md accepts for writing. Bytes are borrowed from `text`.
 * Fails with PAIMON_INVALID and the reason alone; the caller names the column and the value. */
paimon_status pm_value_parse(pm_value *out, const paimon_type *type, pm_slice text,
                             paimon_error *err);

#endif
