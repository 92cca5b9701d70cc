/* Options that name columns, in their keys or their values. */
#pragma once

#include "engine/meta/schema.h"

/* A copy of `option` without spaces around the column names in its value, where Java would take
 * them for a part of the name. */
paimon_status pm_option_tidy(paimon_option *out, pm_arena *arena, const paimon_option *option,
                             paimon_error *err);

/* Makes the options say `to` wherever they name the column `from`. */
paimon_status pm_options_rename_column(pm_options *options, pm_arena *arena, const char *from,
                                       const char *to, paimon_error *err);

/* Fails if an option names a column that the schema lacks, or one of a type that it cannot take. */
paimon_status pm_options_check_columns(const pm_schema *schema, pm_arena *arena, paimon_error *err);
