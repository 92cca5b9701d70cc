/* The schema of an ORC file that is being written, with the types and field ids that Java gives. */
#pragma once

#include "engine/format/orc/column_writer.h"

/* Makes an array of column writers, for `row` and each type inside it, depth first. Its length is
 * the first writer's `span`. Refuses types that ORC cannot hold. The caller frees the array. */
paimon_status pm_orc_columns_new(pm_orc_column_writer **out, const paimon_type *row,
                                 pm_orc_compressor *compressor, paimon_error *err);

/* Appends the footer's description of `column`, whose number is `id`. */
void pm_orc_put_type(pm_buffer *out, const pm_orc_column_writer *column, size_t id);
