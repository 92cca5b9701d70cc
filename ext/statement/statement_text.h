/* Reads facts from a statement's text that SQLite does not tell xBestIndex. The text is available
 * only from xFilter on, when the statement is among the connection's running ones. */
#pragma once

#include "ext/statement/long_numbers.h"

/* Each member is true if the statement has that trait, and may be true if we cannot be sure. */
typedef struct statement_traits {
  /* An IN may compare under a collation other than its left side's, as in
   * s IN (SELECT x COLLATE NOCASE ...), or in s = 'a' COLLATE NOCASE OR s = 'b', which SQLite turns
   * into an IN. */
  bool collates_list;
  /* A row-value IN has a COLLATE, as in (i, s COLLATE NOCASE) IN (...) or in (i, s) IN (SELECT n, x
   * COLLATE NOCASE ...). */
  bool collates_row_value;
  bool has_row_value_in;
  bool has_outer_join;
  bool has_long_number; /* See ext/statement/long_numbers.h. */
} statement_traits;

/* Finds the traits of all running statements together, including the views and triggers through
 * which they may reach a table of `schema`. */
statement_traits statement_traits_find(sqlite3 *db, const char *schema);

/* Adds the long numbers in those same statements, views and triggers to the list. */
void statement_add_numbers(long_numbers *to, sqlite3 *db, const char *schema);
/* Adds the long numbers that are bound, as text, to the running statements that write. */
void statement_add_bound_numbers(long_numbers *to, sqlite3 *db);

/* Whether exactly one running statement writes, and it is an UPDATE of `table` that never mentions
 * `column`. */
bool statement_updates_without(sqlite3 *db, const char *table, const char *column);
