/* Paimon's .blob files: one column, a record for each row. */
#pragma once

#include "engine/format/format.h"

/* Serves whichever one column it is asked for: a BLOB, or an ARRAY or MAP of them. It is never
 * recognized by magic. A group is a few megabytes of records, or one larger record. */
extern const pm_format pm_blob_format;

/* Whether a row of a .blob file only stands in for the value in an older file. Such a row reads as
 * NULL. */
bool pm_blob_defers(const pm_footer *footer, int64_t row);
