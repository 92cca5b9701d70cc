/* Reads tables with data evolution, where several files hold different columns of the same rows. */
#pragma once

#include "engine/read/read.h"

/* Streams the rows of a PM_SECTION_COLUMNS. Each column comes from the newest file that has it. */
paimon_status pm_columns_stream_new(pm_stream **out, const pm_read *read, pm_run files,
                                    paimon_error *err);
