/* Methods of Java's String, for text that we hold as UTF-8. */
#pragma once

#include "engine/base/buffer.h"

/* Decodes the character at `*at` and moves past it. An invalid byte gives its own value. */
uint32_t pm_next_character(pm_slice text, size_t *at);
/* Whether Character.isWhitespace holds for every character; it does not for no-break spaces. */
bool pm_java_is_blank(pm_slice text);
/* Compares as String.compareTo does, by UTF-16 units. U+E000 to U+FFFF then come last. */
int pm_java_string_compare(pm_slice a, pm_slice b);
uint32_t pm_java_string_hash(pm_slice text);
/* Sets `out` to a key that two names share if equalsIgnoreCase holds. The key is not UTF-8. */
paimon_status pm_java_fold_case(pm_buffer *out, const char *name, paimon_error *err);
