#include "engine/data/text/number.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/data/text/java_text.h"
#include "paimonlite/sys/rows.h"

bool pm_take_character(pm_slice *text, char character) {
  if (text->size == 0 || text->data[0] != (uint8_t)character) {
    return false;
  }
  *text = (pm_slice){text->data + 1, text->size - 1};
  return true;
}

pm_slice pm_take_digits(pm_slice *text) {
  pm_slice digits = {text->data, 0};
  while (digits.size < text->size && pm_is_digit(text->data[digits.size])) {
    digits.size++;
  }
  if (digits.size > 0) {
    *text = (pm_slice){text->data + digits.size, text->size - digits.size};
  }
  return digits;
}

bool pm_take_minus(pm_slice *text) {
  return !pm_take_character(text, '+') && pm_take_character(text, '-');
}

int64_t pm_digits_value(pm_slice digits) {
  int64_t value = 0;
  for (size_t i = 0; i < digits.size; i++) {
    value = PM_MIN(value * 10 + (digits.data[i] - '0'), (INT64_C(1) << 40) - 1);
  }
  return value;
}

int64_t pm_fraction_nanos(pm_slice digits) {
  digits.size = PM_MIN(digits.size, (size_t)9);
  return pm_digits_value(digits) * (int64_t)pm_powers_of_ten[9 - digits.size];
}

bool pm_number_scan(pm_number *out, pm_slice text) {
  *out = (pm_number){.negative = pm_take_minus(&text)};
  out->whole = pm_take_digits(&text);
  if (pm_take_character(&text, '.')) {
    out->fraction = pm_take_digits(&text);
  }
  if (pm_take_character(&text, 'e') || pm_take_character(&text, 'E')) {
    const bool negative = pm_take_minus(&text);
    const pm_slice digits = pm_take_digits(&text);
    if (digits.size == 0) {
      return false;
    }
    out->has_exponent = true;
    out->exponent = negative ? -pm_digits_value(digits) : pm_digits_value(digits);
  }
  return text.size == 0 && out->whole.size + out->fraction.size > 0;
}

static int64_t digit_count(const pm_number *number) {
  return (int64_t)(number->whole.size + number->fraction.size);
}

/* Gives a digit, counting through the whole part and then the fraction. Outside them it is 0. */
static int digit_at(const pm_number *number, int64_t index) {
  if (index < 0 || index >= digit_count(number)) {
    return 0;
  }
  const int64_t in_fraction = index - (int64_t)number->whole.size;
  return (in_fraction < 0 ? number->whole.data[index] : number->fraction.data[in_fraction]) - '0';
}

/* Finds the first digit from `index` on that is not 0. If there is none, gives the digit count. */
static int64_t next_nonzero(const pm_number *number, int64_t index) {
  index = PM_MAX(index, 0);
  while (index < digit_count(number) && digit_at(number, index) == 0) {
    index++;
  }
  return PM_MIN(index, digit_count(number));
}

int64_t pm_number_order(const pm_number *number) {
  const int64_t first = next_nonzero(number, 0);
  return first == digit_count(number) ? INT64_MIN
                                      : (int64_t)number->whole.size + number->exponent - first - 1;
}

bool pm_number_round(pm_int128 *out, bool *exact, const pm_number *number, int32_t scale) {
  const int64_t first = next_nonzero(number, 0);
  const int64_t end =
      first == digit_count(number) ? first : (int64_t)number->whole.size + number->exponent + scale;
  if (end - first > PM_MAX_DIGITS) {
    return false;
  }
  pm_int128 value = 0;
  for (int64_t i = first; i < end; i++) {
    value = value * 10 + digit_at(number, i);
  }
  value += digit_at(number, end) >= 5;
  *exact = next_nonzero(number, end) == digit_count(number);
  *out = number->negative ? -value : value;
  return pm_decimal_fits(value, PM_MAX_DIGITS);
}

/* Rounding changes only halfway between two doubles, and no such point has more digits than this.
 * So of any further digits, it only matters whether they are all 0. */
#define DECIDING_DIGITS 770

double pm_number_real(const pm_number *number, bool single) {
  const int64_t scale = (int64_t)number->fraction.size - number->exponent;
  pm_int128 unscaled;
  bool exact;
  if (!single && scale >= 0 && scale <= PM_MAX_DIGITS &&
      pm_number_round(&unscaled, &exact, number, (int32_t)scale)) {
    return copysign(paimon_decimal_to_double(unscaled, (int32_t)scale), number->negative ? -1 : 1);
  }
  /* A numeral with no point means the same to strtod in every locale. */
  char text[DECIDING_DIGITS + 32] = {number->negative ? '-' : '+', '0'};
  size_t size = 2;
  int64_t at = next_nonzero(number, 0);
  for (; at < digit_count(number) && size < 2 + DECIDING_DIGITS; at++) {
    text[size++] = (char)('0' + digit_at(number, at));
  }
  text[size++] = next_nonzero(number, at) < digit_count(number) ? '1' : '0';
  snprintf(text + size, sizeof text - size, "e%lld",
           (long long)((int64_t)number->whole.size + number->exponent - at - 1));
  return single ? strtof(text, NULL) : strtod(text, NULL);
}

bool pm_decimal_of_real(pm_int128 *out, double value, const paimon_type *type) {
  int64_t word;
  if (type->scale <= 15 &&
      pm_short_decimal_of(&word, value, (int64_t)pm_powers_of_ten[type->scale])) {
    *out = word;
    return pm_decimal_fits(*out, type->precision);
  }
  char text[PM_REAL_TEXT_SIZE];
  pm_number number;
  bool exact;
  return pm_number_scan(&number,
                        (pm_slice){(const uint8_t *)text, pm_java_real_text(text, value, false)}) &&
         pm_number_round(out, &exact, &number, type->scale) &&
         pm_decimal_fits(*out, type->precision);
}
