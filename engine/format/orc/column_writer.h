/* Encodes a column as the streams of an ORC stripe. A page is the rows of one row index entry. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/format/dictionary.h"
#include "engine/format/orc/encoder.h"
#include "engine/format/orc/statistics.h"

/* The most rows that one call of pm_orc_column_write takes. */
enum { PM_ORC_BLOCK = 512 };

/* A column's streams. The first three have positions in the row index, in this order. */
enum {
  PM_ORC_PRESENT_SLOT,
  PM_ORC_DATA_SLOT,
  PM_ORC_SECOND_SLOT,
  PM_ORC_INDEXED_SLOTS,
  PM_ORC_ENTRIES_SLOT = PM_ORC_INDEXED_SLOTS,
  PM_ORC_ENTRY_LENGTHS_SLOT,
  PM_ORC_SLOTS,
};

/* The writer of one column. A file's writers are in one array, depth first. */
typedef struct pm_orc_column_writer {
  const paimon_type *type;
  const char *name;
  pm_orc_kind kind;
  int32_t field_id;
  size_t span; /* The number of columns that it covers: itself and all inside it. */
  pm_orc_compressor *compressor;
  pm_orc_encoder streams[PM_ORC_SLOTS];
  pm_orc_statistics page;
  pm_orc_statistics stripe;
  pm_orc_statistics file;
  /* The statistics of the stripe's finished pages, encoded as fields of row index entries. */
  pm_buffer page_statistics;
  /* In each stripe, strings start with a dictionary. The first page decides whether it stays. */
  pm_dictionary dictionary;
  bool has_dictionary;
  bool undecided;
  pm_buffer padded;
} pm_orc_column_writer;

/* The next three functions affect one column only, and not the columns inside it. */
void pm_orc_column_start_stripe(pm_orc_column_writer *column);
paimon_status pm_orc_column_end_page(pm_orc_column_writer *column, paimon_error *err);
/* Finishes the streams after the last page. A stream that is not needed becomes PM_ORC_UNUSED. */
paimon_status pm_orc_column_end_stripe(pm_orc_column_writer *column, paimon_error *err);

/* Adds the listed rows to the column and to the columns inside it. */
paimon_status pm_orc_column_write(pm_orc_column_writer *column, const paimon_vector *vector,
                                  const uint32_t *rows, size_t count, paimon_error *err);

/* Returns the bytes buffered for the current stripe, and sets how many of them are compressed. */
size_t pm_orc_column_memory(const pm_orc_column_writer *column, size_t *compressed);
void pm_orc_column_clear_stripe(pm_orc_column_writer *column);
