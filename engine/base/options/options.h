/* Lists of keys with text values. Read a table's own options through option_table.h. */
#pragma once

#include "engine/base/arena.h"

typedef struct pm_options {
  const paimon_option *items;
  size_t count;
} pm_options;

/* The value of `key`, or NULL. `options` may be NULL, here and below. */
const char *pm_option(const pm_options *options, const char *key);
/* Whether the value, or `fallback` in its absence, equals `word` in any letter case. */
bool pm_option_is(const pm_options *options, const char *key, const char *fallback,
                  const char *word);

/* These leave `*out` alone if the option is absent. If it is malformed, the error names it. */
paimon_status pm_option_flag(bool *out, const pm_options *options, const char *key,
                             paimon_error *err);
paimon_status pm_option_integer(int64_t *out, const pm_options *options, const char *key,
                                paimon_error *err);
/* A size such as "128 mb", in bytes. */
paimon_status pm_option_bytes(int64_t *out, const pm_options *options, const char *key,
                              paimon_error *err);
/* A duration such as "1 h", rounded down to milliseconds. */
paimon_status pm_option_millis(int64_t *out, const pm_options *options, const char *key,
                               paimon_error *err);

/* A copy of `base` in which `overrides` replace, add or, with a NULL value, remove options. */
paimon_status pm_options_merge(pm_options *out, pm_arena *arena, const pm_options *base,
                               const pm_options *overrides, paimon_error *err);

typedef struct pm_names {
  const char **items;
  size_t count;
} pm_names;

/* Splits a comma-separated list, trimming each name. NULL or blank text is an empty list. */
paimon_status pm_names_split(pm_names *out, pm_arena *arena, const char *text, paimon_error *err);
bool pm_names_contain(const pm_names *names, const char *name);

/* These compare ASCII letters without case, whatever the locale. */
bool pm_same_letters(const char *a, const char *b, size_t size);
bool pm_same_word(pm_slice text, const char *word);
/* Drops ASCII white space from both ends. */
pm_slice pm_trim(pm_slice text);
