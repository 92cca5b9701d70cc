/* The inner loops of filtering. They work on masks, which hold a byte for each row: 1 or 0. Each
 * loop has a portable form and, where the processor allows, a tuned one with the same result. */
#pragma once

#include "engine/data/vector/value.h"

/* Lists, ascending, the rows whose mask is set, and returns their count. `rows` has room for
 * `length` + 8. */
size_t pm_mask_select(uint32_t *rows, const uint8_t *mask, size_t length);

/* Sets the mask where `low` <= value <= `high`, and leaves the other rows alone. The bounds must be
 * in order, and within the layout's range. */
typedef void (*pm_between_kernel)(uint8_t *mask, const void *values, size_t length,
                                  const pm_value *low, const pm_value *high);

typedef struct pm_kernels {
  pm_between_kernel between[PAIMON_LAYOUT_BYTES]; /* One for each fixed-width layout. */
  /* Stores `match` for each row that `validity` marks as NULL. */
  void (*set_nulls)(uint8_t *mask, const uint8_t *validity, size_t length, bool match);
  /* As pm_mask_select, numbering the rows from `first`. */
  size_t (*select)(uint32_t *rows, const uint8_t *mask, size_t length, uint32_t first);
} pm_kernels;

extern const pm_kernels pm_portable_kernels;
/* Gives NULL if this processor has no AVX2. */
const pm_kernels *pm_avx2_kernels(void);
const pm_kernels *pm_best_kernels(void);
