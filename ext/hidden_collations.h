/* SQLite tells xBestIndex the collation of an IN's left side, although a COLLATE elsewhere may
 * decide. Only the text of the statement shows whether one can. */
#ifndef PAIMON_EXT_HIDDEN_COLLATIONS_H
#define PAIMON_EXT_HIDDEN_COLLATIONS_H

#include "ext/host.h"

/* Each may be true without cause, but never false. */
typedef struct hidden_collations {
  /* As in s IN (SELECT x COLLATE NOCASE ...), or in s = 'a' COLLATE NOCASE OR s = 'b', which SQLite
   * turns into an IN. */
  bool in_list;
  /* As in (i, s COLLATE NOCASE) IN (...), or in (i, s) IN (SELECT n, x COLLATE NOCASE ...). */
  bool in_row_value;
} hidden_collations;

/* Reads the running statements, and the views and triggers through which they may reach a table of
 * `schema`. */
hidden_collations hidden_collations_find(sqlite3 *db, const char *schema);

#endif
