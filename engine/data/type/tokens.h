/* Splits the text of types, table definitions and schema changes into words, names and quoted
 * strings. Every function but pm_advance skips white space first. They fail with PAIMON_INVALID. */
#pragma once

#include "engine/base/arena.h"

/* Whether type names such as TEXT and REAL have Java's or SQLite's meaning: see pm_type_parse. */
typedef enum pm_type_names {
  PM_JAVA_NAMES,
  PM_SQLITE_NAMES,
  /* As PM_SQLITE_NAMES, but a VARCHAR or DECIMAL without a size gets Java's default size. It lets a
   * table definition that an older release of ours accepted still match its table. */
  PM_SQLITE_NAMES_JAVA_SIZES,
} pm_type_names;

/* To backtrack, keep a copy of the parser and assign it back. */
typedef struct pm_parser {
  pm_slice rest;
  pm_arena *arena;
  int32_t *next_id; /* The id to give to the next field of a ROW. */
  pm_type_names names;
  paimon_error *err;
} pm_parser;

void pm_advance(pm_parser *p, size_t size);
/* Returns the next byte without taking it, or -1 at the end. */
int pm_peek(pm_parser *p);
bool pm_take(pm_parser *p, int character);
/* Takes a run of letters, digits, _, $ and non-ASCII characters, which may be empty. */
pm_slice pm_take_word(pm_parser *p);
/* Takes all of the NULL-terminated `words`, in any letter case, or nothing. */
bool pm_take_words(pm_parser *p, const char *const *words);
#define PM_TAKE(p, ...) pm_take_words((p), (const char *const[]){__VA_ARGS__, NULL})
/* Takes quoted text, once pm_peek has found the opening quote. A doubled quote stands for one. */
paimon_status pm_take_quoted(const char **out, pm_parser *p);
/* Takes a word, or a name in backquotes or double quotes that is not blank. */
paimon_status pm_take_name(const char **out, pm_parser *p);

paimon_status pm_require(pm_parser *p, char character);
/* Fails with a message that says `what` was expected, and shows the text found there. */
paimon_status pm_expected(pm_parser *p, const char *what);
