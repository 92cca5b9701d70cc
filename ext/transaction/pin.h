/* One snapshot of each table for a statement, and for a transaction.
 *
 * A table stays pinned while a cursor is open on any Paimon table, which lasts to the end of a
 * statement. SQLite tells a module nothing of a transaction that only reads, so inside one we
 * delete no rows from temp.paimon_transaction, a table of ours, which then hears of its end.
 *
 * Afterwards the pin lies idle, and serves again if its table has not changed. */
#pragma once

#include "ext/table/table.h"

typedef struct pin {
  struct pin *next;
  uint64_t serial;
  char *key;    /* The location and options; NULL for a writer's view. */
  bool retired; /* Only the cursors that have it already go on with it. */
  bool is_time_travel;
  bool knows_directory; /* Whether `directory` has been worked out. */
  char *directory;
  paimon_table *opened;
  struct plan_state *states; /* What the plans that read it have learned. */
} pin;

/* Pins last from an enter to the last leave, and to the end of a transaction. */
void pins_enter(connection *c);
void pins_leave(connection *c);
/* Releases the pins, unless a cursor or a transaction is still open. */
void pins_drop_unused(connection *c);
/* When the connection closes. */
void pins_free(connection *c);

/* Has later statements open the directory of `changed` anew. */
void pins_retire(connection *c, const paimon_table *changed);

/* The pin of `t` with the transaction's changes, or of the snapshot or tag that `version` names if
 * that is not NULL. */
paimon_status pin_get(pin **out, table *t, sqlite3_value *version, paimon_error *err);

/* The same without those changes. */
paimon_status pin_get_committed(pin **out, table *t, sqlite3_value *version, paimon_error *err);

/* Whether a cursor has it. */
bool pin_is_in_use(const pin *p);
/* The directory under its one true name; NULL for what cannot be written, such as the past. */
paimon_status pin_directory(const char **out, pin *p, paimon_error *err);
/* The part of the key that tells the options. */
const char *pin_options(const pin *p);
