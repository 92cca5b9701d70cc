/* Lists the bytes of an ORC file that a read will need. pm_format has the contracts. */
#pragma once

#include "engine/format/format.h"

void pm_orc_locate_indexes(pm_buffer *spans, const pm_source *source, size_t group,
                           const pm_predicate *predicate);
void pm_orc_locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                   const pm_ranges *rows);
