/* Taking rows apart into the levels and values of their leaves. */
#ifndef PAIMON_FORMAT_PARQUET_WRITE_LEVELS_H
#define PAIMON_FORMAT_PARQUET_WRITE_LEVELS_H

#include "engine/format/parquet/write_chunk.h"

/* Adds `count` rows of `batch` to `chunks`, which has one for each leaf of `columns`. */
paimon_status pm_pq_add_rows(pq_chunk_writer *chunks, pq_writing *writing,
                             const paimon_type *columns, const paimon_vector *batch, size_t start,
                             size_t count, paimon_error *err);

#endif
