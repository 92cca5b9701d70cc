/* Chooses how many rows a stream decodes at a time, so that batches of large values stay small.
 * Files do not say how large a row is once decoded, so it learns that from the batches it gets. */
#pragma once

#include "engine/format/format.h"

/* A window of several rows is read again with fewer, if one column takes more than this. */
enum { PM_MOST_COLUMN_BYTES = 8 << 20 };

/* A zeroed one allows any number of rows. */
typedef struct pm_window_size {
  size_t rows; /* The most rows for the next window; 0 for no limit. */
  /* After a window was too large, `rows` grows slowly: a format may decode rows that we never see.
   * This counts the windows since it last changed, from 1. It is 0 until one was too large. */
  size_t calm_windows;
} pm_window_size;

static inline size_t pm_window_size_rows(const pm_window_size *size, size_t wanted) {
  return size->rows != 0 && size->rows < wanted ? size->rows : wanted;
}

/* Call it after a window of `rows`, at least two, has exceeded its limit. */
void pm_window_size_shrink(pm_window_size *size, size_t rows);
/* Call it after a window has given `rows`, with `bytes` of strings and lists. */
void pm_window_size_learn(pm_window_size *size, size_t rows, size_t bytes);
