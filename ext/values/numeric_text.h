/* Exact work on numbers that are written as text. */
#pragma once

#include "ext/host.h"
#include "paimonlite/sys/text.h"

typedef paimon_numeral numeric_text;

/* Whether the text is a numeral, with optional spaces around it. As in SQLite, it ends at any
 * NUL. */
bool numeric_text_parse(numeric_text *out, const char *text, size_t size);

size_t numeric_text_digit_count(const numeric_text *n);
/* The digit at index `i`, counting from the first one written. Past the last one it is 0. */
int numeric_text_digit_at(const numeric_text *n, size_t i);
/* The power of ten that the digit at index `i` stands for. */
int64_t numeric_text_power_at(const numeric_text *n, size_t i);

/* The absolute value as a double. Its last bit may be wrong. */
double numeric_text_magnitude(const numeric_text *n);

/* A number above every decimal of 38 digits, and above the integer that stores any timestamp. */
#define BEYOND_DECIMALS (((paimon_int128)1 << 126) / 2 * 3)

/* Returns the number times 10^scale, rounded down, and sets `*exact` if that lost nothing. A result
 * of more than 38 digits becomes BEYOND_DECIMALS, with the number's sign. */
paimon_int128 numeric_text_floor(bool *exact, const numeric_text *n, int32_t scale);

/* The collation paimon_decimal. Numbers compare by their exact values. Any other text comes after
 * them, in the order of its bytes. */
int decimal_collate(void *unused, int a_size, const void *a, int b_size, const void *b);
