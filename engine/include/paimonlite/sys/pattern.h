/* Filters by the patterns of LIKE and GLOB. Like all of sys/, this header is only for ext/: it is
 * not installed, and may change. */
#pragma once

#include "paimonlite/paimon_read.h"

typedef enum paimon_pattern_syntax {
  /* % stands for any characters, and _ for one. ASCII letters match in either case. */
  PAIMON_PATTERN_LIKE,
  PAIMON_PATTERN_LIKE_WITH_CASE, /* The same, but a letter matches only itself. */
  /* * stands for any characters, and ? for one. So does a set such as [a-z_] or [^0-9], in which a
   * leading ] is a member. A pattern with an unclosed set matches nothing. */
  PAIMON_PATTERN_GLOB,
} paimon_pattern_syntax;

typedef struct paimon_pattern {
  paimon_pattern_syntax syntax;
  const void *text;
  size_t size;
  /* For LIKE, the character that takes away the meaning of the next one, or 0 for none. It may
   * itself be % or _. A pattern that ends with it matches nothing. */
  uint32_t escape;
} paimon_pattern;

/* Makes a predicate that holds where the string or bytes in `column` match the pattern, or with
 * `is_negated` where they do not. It never holds for NULL. A read builder that has such a filter
 * cannot be serialized. */
paimon_status paimon_predicate_pattern(paimon_predicate **out, const paimon_table *table,
                                       size_t column, const paimon_pattern *pattern,
                                       bool is_negated, paimon_error *err);
