/* Declares the members of ORC's pm_format (format.h) that have source files of their own. */
#pragma once

#include "engine/format/format.h"

paimon_status pm_orc_prune(pm_ranges *rows, const pm_source *source, size_t group,
                           const pm_predicate *predicate, paimon_error *err);

void pm_orc_locate_indexes(pm_buffer *spans, const pm_source *source, size_t group,
                           const pm_predicate *predicate);
void pm_orc_locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                   const pm_ranges *rows);

extern const pm_format_writer pm_orc_writer;

extern const pm_value_changes pm_orc_changes;
