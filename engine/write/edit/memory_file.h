/* A batch in memory that reads like a data file. */
#pragma once

#include "engine/format/format.h"
#include "engine/meta/schema.h"

/* Retains `schema` and `records`, a batch as a data writer takes it. */
paimon_status pm_memory_file_new(pm_footer **out, const pm_schema *schema,
                                 const paimon_vector *records, paimon_error *err);
