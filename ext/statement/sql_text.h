/* Reads SQL that SQLite has already accepted, one token at a time. */
#pragma once

#include "ext/host.h"

/* The length of the quoted name or string at `text`, with its quotes; 0 if there is none. */
size_t quoted_length(const char *text);
/* Copies `size` bytes. If they are one quoted name or string, the copy is without the quotes. Free
 * it with sqlite3_free. */
char *unquote(const char *text, size_t size);

/* Skips white space, comments, byte order marks and semicolons. */
const char *sql_skip_blanks(const char *sql);
/* The length of the keyword, name or string at `sql`, with its quotes if it has any. */
size_t sql_word_length(const char *sql);
/* Returns the start of the token after the one at `sql`, which must not be the end of the text. */
const char *sql_next_token(const char *sql);
/* Whether the token at `sql` is `word`, in any letter case, with or without quotes. */
bool sql_is_word(const char *sql, const char *word);
/* The same, but on a match it also moves `*sql` to the next token. */
bool sql_take_word(const char **sql, const char *word);
