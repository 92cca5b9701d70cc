/* Data evolution: files that hold different columns, or newer values, of the same rows. */
#pragma once

#include "engine/read/read.h"

/* The rows of a PM_SECTION_COLUMNS, each column from the newest file that has it. */
paimon_status pm_columns_stream_new(pm_stream **out, const pm_read *read, pm_run files,
                                    paimon_error *err);
