/* Paimon's .blob files: one column, a record for each row. */
#ifndef PAIMON_FORMAT_BLOB_H
#define PAIMON_FORMAT_BLOB_H

#include "engine/format/format.h"

/* Serves whichever one column it is asked for. It is never recognized by magic. */
extern const pm_format pm_blob_format;

/* Whether a row of a .blob file only stands in for the value in an older file. Such a row reads as
 * NULL. */
bool pm_blob_defers(const pm_footer *footer, int64_t row);

#endif
