#include "engine/data/text/decimal.h"

#include "paimonlite/sys/rows.h"

#define TEN_POWERS(base)                                                                   \
  (base), (base)*10, (base)*100, (base)*1000, (base)*10000, (base)*100000, (base)*1000000, \
      (base)*10000000, (base)*100000000
#define E10 ((pm_int128)10000000000)

const pm_int128 pm_powers_of_ten[PM_MAX_DIGITS + 1] = {
    TEN_POWERS((pm_int128)1), E10 / 10,
    TEN_POWERS(E10),          E10 / 10 * E10,
    TEN_POWERS(E10 *E10),     E10 / 10 * E10 *E10,
    TEN_POWERS(E10 *E10 *E10)};

bool pm_decimal_rescale(pm_int128 *out, pm_int128 unscaled, int32_t scale,
                        const paimon_type *type) {
  if (scale <= type->scale) {
    return !__builtin_mul_overflow(unscaled, pm_powers_of_ten[type->scale - scale], out) &&
           pm_decimal_fits(*out, type->precision);
  }
  const pm_uint128 divisor = (pm_uint128)pm_powers_of_ten[scale - type->scale];
  const pm_int128 rounded = (pm_int128)((pm_magnitude(unscaled) + divisor / 2) / divisor);
  *out = unscaled < 0 ? -rounded : rounded;
  return pm_decimal_fits(*out, type->precision);
}

static int leading_zeros(pm_uint128 value) {
  const uint64_t high = (uint64_t)(value >> 64);
  return high != 0 ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)value);
}

/* Gives magnitude / 10^scale, correctly rounded. It divides by 5^scale, which has at most 89 bits,
 * until the quotient is longer than a double's mantissa; ldexp does the rest. The quotient's last
 * bit is set if there is a remainder, so that it rounds just as the exact quotient would. */
static double divide_exactly(pm_uint128 magnitude, int32_t scale) {
  const pm_uint128 divisor = (pm_uint128)pm_powers_of_ten[scale] >> scale;
  int shift = leading_zeros(magnitude);
  pm_uint128 quotient = (magnitude << shift) / divisor;
  pm_uint128 remainder = (magnitude << shift) - quotient * divisor;
  if (quotient >> 56 == 0) {
    quotient = (quotient << 32) + (remainder << 32) / divisor;
    remainder = (remainder << 32) % divisor;
    shift += 32;
  }
  return ldexp((double)(quotient | (remainder != 0)), -shift - scale);
}

double paimon_decimal_to_double(paimon_int128 unscaled, int32_t scale) {
  static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                        1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  const pm_uint128 exact_limit = (pm_uint128)1 << 53;
  if ((pm_uint128)unscaled + exact_limit <= 2 * exact_limit &&
      (uint32_t)scale < PM_COUNT(exact_powers)) {
    return (double)(int64_t)unscaled / exact_powers[scale];
  }
  if (scale < 0 || scale > PM_MAX_DIGITS) {
    return NAN;
  }
  const double magnitude = unscaled == 0 ? 0 : divide_exactly(pm_magnitude(unscaled), scale);
  return unscaled < 0 ? -magnitude : magnitude;
}
