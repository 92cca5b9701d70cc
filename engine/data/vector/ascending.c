#include "engine/data/vector/ascending.h"

#include "engine/base/os/system.h"
#include "engine/data/kernels/kernels.h"

enum {
  BLOCK = 16,
  /* Blocks pay if at most one row in this many is left out. */
  ROWS_PER_GAP = 32,
};

#define COPY_BLOCKS(type)                                                         \
  for (size_t i = 0; i < count; i += BLOCK) {                                     \
    if (rows[i + BLOCK - 1] - rows[i] == BLOCK - 1) {                             \
      memcpy((type *)to + i, (const type *)from + rows[i], BLOCK * sizeof(type)); \
    } else {                                                                      \
      _Pragma("GCC unroll 16") for (size_t k = 0; k < BLOCK; k++) {               \
        ((type *)to)[i + k] = ((const type *)from)[rows[i + k]];                  \
      }                                                                           \
    }                                                                             \
  }

/* `count` is a multiple of BLOCK. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void copy_blocks(void *restrict to, const void *restrict from, size_t width,
                        const uint32_t *restrict rows,
                        size_t count){PM_FOR_WIDTH(width, COPY_BLOCKS)}

paimon_status pm_vector_append_ascending(paimon_vector *vector, const paimon_vector *from,
                                         const uint32_t *rows, size_t count, paimon_error *err) {
  const size_t left_out = rows[count - 1] - rows[0] + 1 - count;
  const bool has_codes = from->dictionary != NULL && from->dictionary == vector->dictionary;
  size_t copied = 0;
  if ((has_codes || pm_layout_is_fixed(from->layout)) && from->validity == NULL &&
      left_out * ROWS_PER_GAP <= count) {
    const size_t width = pm_layout_width(from->layout);
    PM_TRY(pm_vector_reserve(vector, count, err));
    copied = count - count % BLOCK;
    copy_blocks((uint8_t *)vector->values + vector->length * width, from->values, width, rows,
                copied);
    vector->length += copied;
  }
  return pm_vector_append_rows(vector, from, rows + copied, count - copied, err);
}
