#include "engine/read/file/window_size.h"

enum {
  /* The size that we aim for. A merge holds a batch of each run, and then copies them. */
  BATCH_BYTES = 2 << 20,
  SHRINK_FACTOR = 8,
  PATIENCE = 16, /* The number of calm windows before `rows` doubles. */
  MOST_ROWS = 1 << 20,
};

void pm_window_size_shrink(pm_window_size *size, size_t rows) {
  size->rows = PM_MAX(rows / SHRINK_FACTOR, (size_t)1);
  size->calm_windows = 1;
}

void pm_window_size_learn(pm_window_size *size, size_t rows, size_t bytes) {
  const size_t row_bytes = rows == 0 ? 0 : bytes / rows;
  size_t fitting = row_bytes == 0 ? MOST_ROWS : PM_MAX(BATCH_BYTES / row_bytes, (size_t)1);
  if (size->calm_windows > 0 && fitting > size->rows) {
    const bool grows = size->calm_windows >= PATIENCE;
    fitting = grows ? PM_MIN(fitting, 2 * size->rows) : size->rows;
    size->calm_windows = grows ? 1 : size->calm_windows + 1;
  }
  size->rows = fitting;
}
