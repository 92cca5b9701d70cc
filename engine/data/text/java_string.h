/* What Java's String says of text that is held as UTF-8. */
#pragma once

#include "engine/base/buffer.h"

/* The code point at `*at`, which it moves on. A stray byte stands for itself. */
uint32_t pm_next_character(pm_slice text, size_t *at);
/* Whether Character.isWhitespace holds for every character; it does not for no-break spaces. */
bool pm_java_is_blank(pm_slice text);
/* The order of UTF-16 units, in which U+E000 to U+FFFF come last. */
int pm_java_string_compare(pm_slice a, pm_slice b);
uint32_t pm_java_string_hash(pm_slice text);
/* Appends bytes, not text, that are the same for two strings if equalsIgnoreCase holds for them. */
void pm_java_fold_case(pm_buffer *out, pm_slice text);
