/* Matches text against the patterns of SQL's LIKE and GLOB. A pattern is compiled once, never
 * changes, and may be used by several threads. Matching takes time in proportion to the text's
 * length times the pattern's, at worst.
 *
 * Every text has an answer, and so has every pattern. Both end at their first NUL. They are read as
 * UTF-8 in a lenient way: a byte from 0xC0 up and all the continuation bytes after it are one
 * character, and a stray continuation byte is the character with that number. Overlong forms of
 * ASCII, surrogates, U+FFFE and U+FFFF all stand for U+FFFD. */
#pragma once

#include "engine/data/vector/vector.h"
#include "paimonlite/sys/pattern.h"

typedef struct pm_pattern pm_pattern;

/* The pattern lives in `arena`, and borrows nothing. */
paimon_status pm_pattern_compile(const pm_pattern **out, pm_arena *arena,
                                 const paimon_pattern *source, paimon_error *err);

bool pm_pattern_matches(const pm_pattern *pattern, pm_slice text);
/* Sets `mask[i]` to 1 or 0 for each row of a BYTES vector, which may have a dictionary. A NULL row
 * gets either, so the caller must look at the vector's validity. */
void pm_pattern_match(uint8_t *mask, const pm_pattern *pattern, const paimon_vector *texts);

/* Gives the bytes with which every matching text starts. If `*ignores_case` is set, the letters are
 * in lower case here, and may be in either case in the text. */
pm_slice pm_pattern_prefix(bool *ignores_case, const pm_pattern *pattern);
