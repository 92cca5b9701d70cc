/* Finds out whether SQLite's own functions and collations are the ones that a statement would use.
 * An application may replace any of them, and the engine then must not stand in for it. */
#pragma once

#include "ext/connection.h"

/* What is known of one connection. SQLite does not announce a replacement, so keep it for one
 * statement only. Set `connection`, and leave the rest zero. */
typedef struct builtins {
  connection *connection;
  /* For each form of each function, a byte of traits and then its name with a NUL. */
  char *functions;
  size_t functions_size;
  bool is_listed;
  enum { TEXT_UNTESTED, TEXT_USUAL, TEXT_UNUSUAL } text;
} builtins;

/* Whether `name`, in lower case, is a function of SQLite's that the application has not replaced
 * for any number of arguments. It is false if SQLite will not tell. */
bool builtins_have(builtins *host, const char *name);
/* The same, for a function whose result depends only on its arguments and the statement's
 * time. */
bool builtins_have_pure(builtins *host, const char *name);

/* These are about any function of that name, the application's too, whatever its number of
 * arguments. Each gives the cautious answer if SQLite will not tell. */
bool builtins_may_aggregate(builtins *host, const char *name);
bool builtins_is_deterministic(builtins *host, const char *name);
/* Whether SQLite would refuse the call in a view. `is_trusted` is the setting trusted_schema. */
bool builtins_may_be_unsafe(builtins *host, const char *name, bool is_trusted);

/* Whether text is in UTF-8, and BINARY and paimon_time order it in their usual ways. */
bool builtins_order_text(builtins *host);
void builtins_release(builtins *host);
