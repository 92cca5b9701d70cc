/* The words, names and quoted text of types, table definitions and changes. Each function but
 * pm_advance skips white space first. Failures are PAIMON_INVALID. */
#pragma once

#include "engine/base/arena.h"

/* What the names of types mean; pm_type_parse lists the differences. */
typedef enum pm_type_names {
  PM_JAVA_NAMES,
  PM_SQLITE_NAMES,
  PM_SQLITE_NAMES_JAVA_SIZES, /* How our first release read a bare VARCHAR or DECIMAL. */
} pm_type_names;

/* A copy is a position to return to. */
typedef struct pm_parser {
  pm_slice rest;
  pm_arena *arena;
  int32_t *next_id; /* For the fields of a type. */
  pm_type_names names;
  paimon_error *err;
} pm_parser;

void pm_advance(pm_parser *p, size_t size);
/* The next byte, or -1. */
int pm_peek(pm_parser *p);
bool pm_take(pm_parser *p, int character);
/* Letters, digits, _, $ and all beyond ASCII; empty if none is next. */
pm_slice pm_take_word(pm_parser *p);
/* Takes all of the NULL-terminated `words`, in any letter case, or nothing. */
bool pm_take_words(pm_parser *p, const char *const *words);
#define PM_TAKE(p, ...) pm_take_words((p), (const char *const[]){__VA_ARGS__, NULL})
/* The text within the quote that pm_peek has found, in which a doubled quote stands for itself. */
paimon_status pm_take_quoted(const char **out, pm_parser *p);
/* A word, or text in backquotes or double quotes that is not blank. */
paimon_status pm_take_name(const char **out, pm_parser *p);

paimon_status pm_require(pm_parser *p, char character);
/* Fails, showing what stands where `what` should. */
paimon_status pm_expected(pm_parser *p, const char *what);
