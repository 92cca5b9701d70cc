/* Parses decimal numbers exactly, whatever the locale is. */
#pragma once

#include "engine/data/text/decimal.h"

/* The parts of a numeral, borrowed from its text. */
typedef struct pm_number {
  bool negative;
  pm_slice whole;    /* The digits before the point. */
  pm_slice fraction; /* Those after it. */
  bool has_exponent;
  int64_t exponent; /* A larger exponent is clamped to ±2^40. */
} pm_number;

static inline bool pm_is_digit(int character) {
  return character >= '0' && character <= '9';
}

/* The value of a hex digit, or -1. */
static inline int pm_hex_digit(int character) {
  const int letter = (character | 0x20) - 'a';
  return pm_is_digit(character) ? character - '0' : letter >= 0 && letter < 6 ? letter + 10 : -1;
}

/* These remove one character, or a run of digits, from the front of `*text` if it is there. */
bool pm_take_character(pm_slice *text, char character);
pm_slice pm_take_digits(pm_slice *text);
/* Takes any sign, and says whether it was a minus. */
bool pm_take_minus(pm_slice *text);
/* The value of a run of digits, clamped to below 2^40. */
int64_t pm_digits_value(pm_slice digits);
/* The digits of a fraction of a second as nanoseconds, rounded down. */
int64_t pm_fraction_nanos(pm_slice digits);

/* Whether all of `text` is a numeral such as 12, -.5, 3. or +1.5e-3. */
bool pm_number_scan(pm_number *out, pm_slice text);
/* Rounds the number times 10^scale to an integer, with halves away from zero. `*exact` says that
 * nothing was lost. Returns false if the result has more than 38 digits. */
bool pm_number_round(pm_int128 *out, bool *exact, const pm_number *number, int32_t scale);
/* Gives the nearest double, or with `single` the nearest float. Too large a number is infinity. */
double pm_number_real(const pm_number *number, bool single);
/* Gives the power of ten of the first digit that is not 0, or INT64_MIN for zero. */
int64_t pm_number_order(const pm_number *number);

/* Casts a finite double to the DECIMAL `type` as Paimon does, by rounding the digits that Java
 * prints for it. Returns false if the result has too many digits. */
bool pm_decimal_of_real(pm_int128 *out, double value, const paimon_type *type);

/* A fast path for that cast, which avoids printing. It succeeds if `value` is the nearest double to
 * a short decimal of the wanted scale, as most are. `unit` is 10 to the power of the scale. */
static inline bool pm_short_decimal_of(int64_t *out, double value, int64_t unit) {
  const double scaled = value * (double)unit;
  if (!(fabs(scaled) < 1e14)) {
    return false;
  }
  *out = (int64_t)(scaled + copysign(0.5, scaled));
  return (double)*out / (double)unit == value;
}
