/* Reads the table options that shape a Parquet file. */
#pragma once

#include "engine/format/parquet/write/chunk.h"
#include "engine/format/writer.h"

typedef struct pq_group_limits {
  size_t bytes;
  size_t rows;
} pq_group_limits;

paimon_status pm_pq_file_options(pq_group_limits *group, pq_writing *writing,
                                 const pm_options *options, paimon_error *err);
/* Reads the settings of one leaf. An option for a single column is spelled `key#path`. */
paimon_status pm_pq_column_options(pq_chunk_settings *out, const pq_leaf_plan *leaf,
                                   const pm_target *target, paimon_error *err);
