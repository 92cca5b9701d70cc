/* Arithmetic on unscaled decimals. Precisions and scales lie between 0 and 38. */
#pragma once

#include "engine/data/vector/value.h"

#define PM_MAX_DIGITS 38

extern const pm_int128 pm_powers_of_ten[PM_MAX_DIGITS + 1];

static inline pm_uint128 pm_magnitude(pm_int128 value) {
  return value < 0 ? 0 - (pm_uint128)value : (pm_uint128)value;
}

static inline bool pm_decimal_fits(pm_int128 unscaled, int32_t precision) {
  return pm_magnitude(unscaled) < (pm_uint128)pm_powers_of_ten[precision];
}

/* Brings a decimal of `scale` to the DECIMAL `type`, rounding halves away from zero. False if it
 * has too many digits. */
bool pm_decimal_rescale(pm_int128 *out, pm_int128 unscaled, int32_t scale, const paimon_type *type);
