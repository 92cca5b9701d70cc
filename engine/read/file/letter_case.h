/* Implements the option case-sensitive=false, under which a data file may spell a column's name in
 * any letter case. Tables that were migrated from Hive have such files. */
#pragma once

#include "engine/read/file/file_columns.h"

/* If the store has that option, renames the stored columns, and the fields within them, to the
 * file's spelling. Formats can then find columns by their exact names. It is an error if several of
 * the file's columns could be meant. Call it after searching the file's indexes, which use the
 * schema's names, and before pm_file_columns_adapt. */
paimon_status pm_match_letter_case(pm_file_columns *columns, pm_arena *arena,
                                   const pm_footer *footer, paimon_error *err);
