/* Finds out whether SQLite's own functions and collations are the ones that a statement would use.
 * An application may replace any of them, and the engine then must not stand in for it. */
#pragma once

#include "ext/connection.h"

/* What is known of one connection. SQLite does not announce a replacement, so keep it for one
 * statement only. Set `connection`, and leave the rest zero. */
typedef struct builtins {
  connection *connection;
  /* Lists of names, with a space before and after each. They are NULL until they are needed. */
  char *replaced;
  char *pure;
  bool is_listed;
  enum { TEXT_UNTESTED, TEXT_USUAL, TEXT_UNUSUAL } text;
} builtins;

/* Whether `name`, in lower case, is a function of SQLite's that the application has not replaced
 * for any number of arguments. It is false if SQLite will not tell. */
bool builtins_have(builtins *host, const char *name);
/* The same, for a scalar function whose result depends only on its arguments and the statement's
 * time. */
bool builtins_have_pure(builtins *host, const char *name);
/* Whether text is in UTF-8, and BINARY and paimon_time order it in their usual ways. */
bool builtins_order_text(builtins *host);
void builtins_release(builtins *host);
