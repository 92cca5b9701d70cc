/* Reads SQL one token at a time. Any text is safe to read, but only SQL that SQLite accepts is sure
 * to be read as SQLite reads it. */
#pragma once

#include "ext/host.h"

/* The length of the quoted name or string at `text`, with its quotes; 0 if there is none. */
size_t quoted_length(const char *text);
/* Copies `size` bytes. If they are one quoted name or string, the copy is without the quotes. Free
 * it with sqlite3_free. */
char *unquote(const char *text, size_t size);
/* Removes the quotes if all of `text` is one quoted name or string. */
void unquote_in_place(char *text);
/* Puts ASCII letters in lower case, whatever the locale. */
void sql_fold_case(char *text);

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

typedef enum sql_token_kind {
  TOKEN_END,
  TOKEN_WORD, /* A keyword, or a name without quotes. */
  TOKEN_QUOTED_NAME,
  TOKEN_STRING,
  TOKEN_BLOB,
  TOKEN_NUMBER,
  TOKEN_PARAMETER,
  TOKEN_SYMBOL, /* An operator or a punctuation mark, such as <= or a semicolon. */
  /* Anything else. That includes numbers with underscores and Tcl's forms of parameters. */
  TOKEN_UNKNOWN,
} sql_token_kind;

typedef struct sql_token {
  sql_token_kind kind;
  const char *start;
  size_t size;
} sql_token;

/* Reads the first token at or after `sql`. Unlike the functions above, which are for finding words,
 * it takes a number, a parameter or an operator as one token, and does not skip a semicolon. */
sql_token sql_token_read(const char *sql);

/* Whether the token is the keyword or symbol `text`. A keyword has no quotes. */
static inline bool sql_token_is(sql_token token, const char *text) {
  return (token.start[0] | 0x20) == (text[0] | 0x20) && strlen(text) == token.size &&
         sqlite3_strnicmp(token.start, text, (int)token.size) == 0;
}
