/* Checks and rewrites the options that name columns in their keys or values. */
#pragma once

#include "engine/meta/schema.h"

/* Copies `option` without the spaces around the column names in its value. Java would take them as
 * part of the name. */
paimon_status pm_option_tidy(paimon_option *out, pm_arena *arena, const paimon_option *option,
                             paimon_error *err);

paimon_status pm_options_rename_column(pm_options *options, pm_arena *arena, const char *from,
                                       const char *to, paimon_error *err);

/* Fails if an option names a column that the schema lacks, or one of a type that it cannot take. */
paimon_status pm_options_check_columns(const pm_schema *schema, pm_arena *arena, paimon_error *err);
