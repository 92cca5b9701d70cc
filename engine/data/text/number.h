/* Decimal numerals, read exactly and without the locale. */
#pragma once

#include "engine/data/text/decimal.h"

/* The parts of a numeral, borrowed from its text. */
typedef struct pm_number {
  bool negative;
  pm_slice whole;    /* The digits before the point. */
  pm_slice fraction; /* Those after it. */
  bool has_exponent;
  int64_t exponent; /* Held within ±2^40. */
} pm_number;

static inline bool pm_is_digit(int character) {
  return character >= '0' && character <= '9';
}

/* The value of a hex digit, or -1. */
static inline int pm_hex_digit(int character) {
  const int letter = (character | 0x20) - 'a';
  return pm_is_digit(character) ? character - '0' : letter >= 0 && letter < 6 ? letter + 10 : -1;
}

/* These take from the front of `*text`, if it is there: one character, or a run of digits. */
bool pm_take_character(pm_slice *text, char character);
pm_slice pm_take_digits(pm_slice *text);
/* Takes any sign, and says whether it was a minus. */
bool pm_take_minus(pm_slice *text);
/* The value of a run of digits, held below 2^40. */
int64_t pm_digits_value(pm_slice digits);
/* The digits of a fraction of a second as nanoseconds, rounded down. */
int64_t pm_fraction_nanos(pm_slice digits);

/* Whether all of `text` is a numeral such as 12, -.5, 3. or +1.5e-3. */
bool pm_number_scan(pm_number *out, pm_slice text);
/* The number times 10^scale, with halves rounded away from zero; `*exact` says that nothing was
 * lost. False if that has more than 38 digits. */
bool pm_number_round(pm_int128 *out, bool *exact, const pm_number *number, int32_t scale);
/* The nearest double, or with `single` the nearest float; infinity beyond their range. */
double pm_number_real(const pm_number *number, bool single);
/* The power of ten of its first digit that is not 0; INT64_MIN for zero. */
int64_t pm_number_order(const pm_number *number);

/* Paimon's cast of a finite double to the DECIMAL `type`, which rounds the digits that Java prints.
 * False if it has too many. */
bool pm_decimal_of_real(pm_int128 *out, double value, const paimon_type *type);

/* Most doubles are the nearest one to a short decimal of the wanted scale, which needs no text.
 * `unit` is 10 to that scale. */
static inline bool pm_short_decimal_of(int64_t *out, double value, int64_t unit) {
  const double scaled = value * (double)unit;
  if (!(fabs(scaled) < 1e14)) {
    return false;
  }
  *out = (int64_t)(scaled + copysign(0.5, scaled));
  return (double)*out / (double)unit == value;
}
