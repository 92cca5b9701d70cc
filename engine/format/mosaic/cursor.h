/* Reads one column of a Mosaic row group, from front to back. */
#pragma once

#include "engine/format/mosaic/bucket.h"

typedef struct pm_mosaic_cursor {
  pm_mosaic_bucket *bucket;
  size_t page;
  const paimon_type *stored;
  const paimon_type *wanted;
  size_t row;
  size_t value;  /* How many of the rows before `row` are not NULL. */
  size_t offset; /* The bytes that those values take, if the page's encoding is PLAIN. */
  size_t item;   /* The number of items in those rows, if the column is an ARRAY or MAP. */
  paimon_vector *entries;
  struct pm_mosaic_cursor *children;
} pm_mosaic_cursor;

/* What the cursors of one thread share. Zero-initialised is ready. */
typedef struct pm_mosaic_scratch {
  pm_codec_state codec;
  pm_buffer indexes;
  /* Whether the vectors will be exported to Arrow. If so, strings are checked to be UTF-8 and are
   * not left in a dictionary. */
  bool for_arrow;
} pm_mosaic_scratch;

void pm_mosaic_scratch_release(pm_mosaic_scratch *scratch);

/* Sets up a zeroed cursor to read `column` as the type `wanted`, and marks the pages to fetch. */
paimon_status pm_mosaic_cursor_init(pm_mosaic_cursor *cursor, pm_arena *arena,
                                    pm_mosaic_bucket *bucket, size_t column,
                                    const paimon_type *wanted, paimon_error *err);
/* Decodes `count` rows from `start`, which must not lie before the end of the previous call's rows.
 * The bucket must have been fetched, and `count` is at most PM_MAX_VALUES. */
paimon_status pm_mosaic_cursor_read(paimon_vector **out, pm_mosaic_cursor *cursor, size_t start,
                                    size_t count, pm_mosaic_scratch *scratch, paimon_error *err);
/* It is safe to release a cursor twice. */
void pm_mosaic_cursor_release(pm_mosaic_cursor *cursor);

/* Whether stored values need no conversion to be of the wanted type. */
bool pm_mosaic_same_values(const paimon_type *stored, const paimon_type *wanted);
