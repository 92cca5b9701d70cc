/* Writes one stored column of a row group. Values are collected in plain form until they fill a
 * page. The page is then encoded, compressed, and kept in memory until the group is complete. */
#pragma once

#include "engine/format/dictionary.h"
#include "engine/format/parquet/directory.h"
#include "engine/format/parquet/write/schema.h"
#include "engine/format/parquet/write/statistics.h"
#include "engine/format/parquet/write/values.h"

/* The size limits for pages and dictionaries, and the scratch memory of one encoding thread. */
typedef struct pq_writing {
  size_t page_bytes;
  size_t page_rows;
  size_t dictionary_bytes;
  int zstd_level;
  pm_codec_state codec;
  pm_buffer numbers;
  pm_buffer encoded;
  pm_buffer compressed;
} pq_writing;

void pm_pq_writing_release(pq_writing *writing);

/* How a column is written. */
typedef struct pq_chunk_settings {
  const pq_leaf_plan *leaf;
  pq_compression compression;
  bool use_dictionary;
  size_t bloom_limit; /* The most bytes for a Bloom filter, or 0 for no filter. */
} pq_chunk_settings;

/* The caller zeroes it and sets `settings`. */
typedef struct pq_chunk_writer {
  pq_chunk_settings settings;

  /* The page being filled. */
  pm_buffer plain;
  pm_buffer repeats;
  pm_buffer definitions;
  size_t page_rows;
  size_t page_levels;
  size_t page_values;

  pm_dictionary dictionary;
  bool gave_up_dictionary;
  pq_statistics statistics;
  pm_buffer hashes; /* The hashes of the values, for the Bloom filter. */

  pm_buffer dictionary_page;
  pm_buffer pages;
  pm_buffer locations; /* A pq_location for each page, with offsets into `pages`. */
  int32_t dictionary_encoded_pages;
  int64_t rows;
  int64_t levels;
  int64_t plain_size; /* The size of all pages before compression. */
} pq_chunk_writer;

/* Whole rows of one leaf column. Each value, NULL or empty list is an entry, with two levels. */
typedef struct pq_entries {
  size_t count;
  const uint8_t *repeats;      /* NULL if all are 0. */
  const uint8_t *definitions;  /* NULL if all are the maximum level. */
  const paimon_vector *values; /* One for each entry at the maximum definition level. */
} pq_entries;

paimon_status pm_pq_chunk_add(pq_chunk_writer *chunk, pq_writing *writing,
                              const pq_entries *entries, paimon_error *err);
/* These give the size of the finished pages, and the size of what is not compressed yet. */
size_t pm_pq_chunk_finished_size(const pq_chunk_writer *chunk);
size_t pm_pq_chunk_pending_size(const pq_chunk_writer *chunk);

/* Completes `dictionary_page` and `pages`, which go into the file in that order. */
paimon_status pm_pq_chunk_finish(pq_chunk_writer *chunk, pq_writing *writing, paimon_error *err);
/* Describes a finished chunk that starts at the offset `start`. Appends its indexes to `indexes`,
 * which will be written at `indexes_start`, and its ColumnChunk struct to `metadata`. */
void pm_pq_chunk_describe(pm_buffer *metadata, pm_buffer *indexes, const pq_chunk_writer *chunk,
                          int64_t start, int64_t indexes_start);
/* Frees its memory, and leaves it ready for the next row group. */
void pm_pq_chunk_reset(pq_chunk_writer *chunk);
