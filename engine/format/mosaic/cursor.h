/* Reads one column of a row group, forwards. */
#pragma once

#include "engine/format/mosaic/bucket.h"

typedef struct pm_mosaic_cursor {
  pm_mosaic_bucket *bucket;
  size_t page;
  const paimon_type *stored;
  const paimon_type *wanted;
  size_t row;
  size_t value;  /* The rows before it that are not NULL. */
  size_t offset; /* Their size, in a plain page. */
  size_t item;   /* The items in them, of an ARRAY or MAP. */
  paimon_vector *entries;
  struct pm_mosaic_cursor *children;
} pm_mosaic_cursor;

/* What the cursors of one thread share. Zero-initialised is ready. */
typedef struct pm_mosaic_scratch {
  pm_codec_state codec;
  pm_buffer indexes;
  /* Whether vectors are bound for Arrow: strings are then checked, and have no dictionary. */
  bool for_arrow;
} pm_mosaic_scratch;

void pm_mosaic_scratch_release(pm_mosaic_scratch *scratch);

/* Readies a zeroed cursor to read `column` as `wanted`, and marks its pages in `bucket`. */
paimon_status pm_mosaic_cursor_init(pm_mosaic_cursor *cursor, pm_arena *arena,
                                    pm_mosaic_bucket *bucket, size_t column,
                                    const paimon_type *wanted, paimon_error *err);
/* Decodes rows of the group that do not start before the end of the last ones. The bucket has been
 * fetched. `count` is at most PM_MAX_VALUES. */
paimon_status pm_mosaic_cursor_read(paimon_vector **out, pm_mosaic_cursor *cursor, size_t start,
                                    size_t count, pm_mosaic_scratch *scratch, paimon_error *err);
/* May be repeated. */
void pm_mosaic_cursor_release(pm_mosaic_cursor *cursor);

/* Whether stored values need no conversion to be of the wanted type. */
bool pm_mosaic_same_values(const paimon_type *stored, const paimon_type *wanted);
