/* What xBestIndex is not told about a statement, and only its text shows. The text can be had from
 * xFilter on, when the statement is among the connection's running ones. */
#ifndef PAIMON_EXT_STATEMENT_TEXT_H
#define PAIMON_EXT_STATEMENT_TEXT_H

#include "ext/host.h"

/* Each may be true without cause, but is never false without it. */
typedef struct statement_traits {
  /* An IN may compare under a collation other than its left side's, as in
   * s IN (SELECT x COLLATE NOCASE ...), or in s = 'a' COLLATE NOCASE OR s = 'b', which SQLite turns
   * into an IN. */
  bool collates_list;
  /* As in (i, s COLLATE NOCASE) IN (...), or in (i, s) IN (SELECT n, x COLLATE NOCASE ...). */
  bool collates_row_value;
  bool has_row_value_in;
  bool has_outer_join;
  /* It has a number, such as 1.000000000000000001, that SQLite rounds as it reads the text. */
  bool has_long_number;
} statement_traits;

/* Reads the running statements, and the views and triggers through which they may reach a table of
 * `schema`. */
statement_traits statement_traits_find(sqlite3 *db, const char *schema);

/* Whether the one running statement that writes is an UPDATE of `table` that names `column`
 * nowhere. */
bool statement_updates_without(sqlite3 *db, const char *table, const char *column);

#endif
