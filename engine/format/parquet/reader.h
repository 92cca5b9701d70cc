/* Declares the members of Parquet's pm_format (format.h) that have source files of their own. */
#pragma once

#include "engine/format/format.h"

paimon_status pm_pq_describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                             paimon_error *err);
paimon_status pm_pq_prune(pm_ranges *rows, const pm_source *source, size_t group,
                          const pm_predicate *predicate, paimon_error *err);

/* Whether the statistics in the footer allow any row of the group to match `predicate`. */
bool pm_pq_statistics_allow(const pm_source *source, size_t group, const pm_predicate *predicate);

void pm_pq_locate_indexes(pm_buffer *spans, const pm_source *source, size_t group,
                          const pm_predicate *predicate);
void pm_pq_locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                  const pm_ranges *rows);

extern const pm_format_writer pm_parquet_writer;
