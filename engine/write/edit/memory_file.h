/* Presents a batch of buffered rows as a data file, so that readers can read a write's rows before
 * they are flushed. */
#pragma once

#include "engine/format/format.h"
#include "engine/meta/schema.h"

/* Retains `schema` and `records`, which has the columns that a data writer takes. */
paimon_status pm_memory_file_new(pm_footer **out, const pm_schema *schema,
                                 const paimon_vector *records, paimon_error *err);
