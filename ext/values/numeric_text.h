/* Text that spells a number. */
#pragma once

#include "ext/host.h"
#include "paimonlite/sys/text.h"

typedef paimon_numeral numeric_text;

/* False if the text, up to any NUL in it, is not such a number. */
bool numeric_text_parse(numeric_text *out, const char *text, size_t size);

size_t numeric_text_digit_count(const numeric_text *n);
/* The digits as written, highest first; zeros follow the last. */
int numeric_text_digit_at(const numeric_text *n, size_t i);
/* The power of ten that the digit at `i` counts. */
int64_t numeric_text_power_at(const numeric_text *n, size_t i);

/* Below, at or above 0, as `a` is below, equal to or above `b`. */
int numeric_text_compare(const numeric_text *a, const numeric_text *b);

/* Its absolute value as a double, correct but for the last bit. */
double numeric_text_magnitude(const numeric_text *n);

/* Beyond every decimal of 38 digits, and every stored time. */
#define BEYOND_DECIMALS (((paimon_int128)1 << 126) / 2 * 3)

/* The number times 10^scale, rounded down, and whether that lost nothing. A result of more than 38
 * digits is BEYOND_DECIMALS, with its sign. */
paimon_int128 numeric_text_floor(bool *exact, const numeric_text *n, int32_t scale);

/* The collation paimon_decimal. Numbers compare by their exact values. Any other text comes after
 * them, in the order of its bytes. */
int decimal_collate(void *unused, int a_size, const void *a, int b_size, const void *b);
