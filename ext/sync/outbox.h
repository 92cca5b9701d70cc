/* An outbox is the ordinary table whose rows paimon_ship moves to a Paimon table, the "target".
 * This file builds the statements that read those rows, insert them and delete them. */
#pragma once

#include "ext/table/table.h"

/* Zero-initialised is empty. */
typedef struct outbox {
  sqlite3 *db;
  char *schema;
  char *name;
  char *target; /* The Paimon table, with its schema, quoted for SQL. */

  /* The rest is set by outbox_prepare. */
  bool keeps_first;
  char *columns; /* The columns to ship, quoted and separated by commas. */
  /* `scan` gives the rows in order. Its first `shipped_count` columns go to the target, with any
   * generated columns last, from `stored_count` on. Then `key_count` columns identify the row. */
  sqlite3_stmt *scan;
  int stored_count;
  int shipped_count;
  int key_count;
  sqlite3_stmt *insert;
  sqlite3_stmt *remove;
} outbox;

/* Finds the table `local`. Refuses anything but an ordinary table of the user's whose deletions
 * SQLite can undo. */
paimon_status outbox_open(outbox *o, connection *c, const char *local, const char *target,
                          paimon_error *err);
void outbox_release(outbox *o);

/* Whether the table is in a database file, and so outlasts the process. */
bool outbox_is_in_file(const outbox *o);
paimon_status outbox_count(int64_t *out, const outbox *o, paimon_error *err);

/* Matches the table's columns with the target's by name, and prepares the statements. Call it in
 * each transaction, since another connection may have changed the table. Set `keeps_first` if the
 * target ignores rows whose key it has; outbox_insert_row then fails instead of losing one. */
paimon_status outbox_prepare(outbox *o, bool keeps_first, paimon_error *err);

/* Fails if deleting its rows would make a foreign key delete or change other rows. */
paimon_status outbox_check_references(const outbox *o, paimon_error *err);

/* These act on the row that `scan` is at. They fail with PAIMON_EXISTS if that row is the cause: it
 * breaks a constraint, has a value that does not fit, or would be ignored. */
paimon_status outbox_insert_row(const outbox *o, paimon_error *err);
paimon_status outbox_delete_row(const outbox *o, paimon_error *err);
