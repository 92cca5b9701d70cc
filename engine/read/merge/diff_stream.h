/* Reads the rows in which a later state of a primary-key table differs from an earlier one. */
#pragma once

#include "engine/read/read.h"

/* Yields the new and changed rows of a PM_SECTION_DIFF, and with `exact_kinds` the deleted ones. */
paimon_status pm_diff_stream_new(pm_stream **out, const pm_read *read, const pm_section *section,
                                 paimon_error *err);
