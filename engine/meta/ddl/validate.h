/* What Java asks of a schema before it stores or opens one. */
#pragma once

#include "engine/meta/schema.h"

/* Checks names, keys, formats, and the options against those and each other. It leaves out the
 * spelling of single values (pm_option_check_storable) and the merge engine's own rules. */
paimon_status pm_schema_validate(const pm_schema *schema, pm_arena *scratch, paimon_error *err);
