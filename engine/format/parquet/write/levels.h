/* Turns rows into the repetition levels, definition levels and values of Parquet's leaves. */
#pragma once

#include "engine/format/parquet/write/chunk.h"
#include "engine/format/writer.h"

/* The writers of all column chunks in a row group. */
typedef struct pq_columns_writer {
  const paimon_type *type;
  pq_chunk_writer *chunks; /* One for each leaf. */
  size_t *first_chunks;    /* For each column, the position of its first leaf in `chunks`. */
  pq_writing writing[PM_WRITER_SLOTS];
  pm_pool *pool; /* May be NULL. */
} pq_columns_writer;

size_t pm_pq_leaf_count(const paimon_type *type);

paimon_status pm_pq_add_rows(pq_columns_writer *columns, const paimon_vector *batch, size_t start,
                             size_t count, paimon_error *err);
