/* The checks that Java makes on a schema before it stores or opens one. */
#pragma once

#include "engine/meta/schema.h"

/* Checks the names, keys and formats, and that the options agree with those and with each other.
 * The syntax of single values (pm_option_check_storable) and the merge engine's rules are checked
 * elsewhere. */
paimon_status pm_schema_validate(const pm_schema *schema, pm_arena *scratch, paimon_error *err);
