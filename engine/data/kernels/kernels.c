#include "engine/data/kernels/kernels.h"

#define DEFINE_BETWEEN(name, type, member)                                             \
  static void name(uint8_t *restrict mask, const void *restrict values, size_t length, \
                   const pm_value *low, const pm_value *high) {                        \
    const type least = (type)low->member;                                              \
    const type most = (type)high->member;                                              \
    for (size_t i = 0; i < length; i++) {                                              \
      const type value = ((const type *)values)[i];                                    \
      mask[i] |= (value >= least) & (value <= most);                                   \
    }                                                                                  \
  }
DEFINE_BETWEEN(between_int8, int8_t, integer)
DEFINE_BETWEEN(between_int16, int16_t, integer)
DEFINE_BETWEEN(between_int32, int32_t, integer)
DEFINE_BETWEEN(between_int64, int64_t, integer)
DEFINE_BETWEEN(between_int128, pm_int128, integer)
DEFINE_BETWEEN(between_float, float, real)
DEFINE_BETWEEN(between_double, double, real)

static void set_nulls(uint8_t *mask, const uint8_t *validity, size_t length, bool match) {
  for (size_t i = 0; i < length; i++) {
    mask[i] = pm_bit(validity, i) ? mask[i] : match;
  }
}

static size_t select_rows(uint32_t *rows, const uint8_t *mask, size_t length, uint32_t first) {
  size_t count = 0;
  for (size_t i = 0; i < length; i++) {
    rows[count] = first + (uint32_t)i;
    count += mask[i] != 0;
  }
  return count;
}

const pm_kernels pm_portable_kernels = {
    .between = {between_int8, between_int16, between_int32, between_int64, between_int128,
                between_float, between_double},
    .set_nulls = set_nulls,
    .select = select_rows,
};

const pm_kernels *pm_best_kernels(void) {
  const pm_kernels *tuned = pm_avx2_kernels();
  return tuned != NULL ? tuned : &pm_portable_kernels;
}

size_t pm_mask_select(uint32_t *rows, const uint8_t *mask, size_t length) {
  return pm_best_kernels()->select(rows, mask, length, 0);
}
