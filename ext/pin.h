/* One snapshot of each table for a statement, and for a transaction.
 *
 * A table stays pinned while a cursor is open on any Paimon table, which lasts to the end of a
 * statement. SQLite tells a module nothing of a transaction that only reads, so inside one we
 * delete no rows from temp.paimon_transaction, a table of ours, which then hears of its end. */
#ifndef PAIMON_EXT_PIN_H
#define PAIMON_EXT_PIN_H

#include "ext/table.h"

typedef struct pin {
  struct pin *next;
  char *key; /* The location and options. */
  paimon_table *opened;
  struct plan_state *states; /* What the plans that read it have learned. */
} pin;

/* Registers the module of temp.paimon_transaction, and creates that table if it can. */
int pins_install(connection *c);

/* Pins last from an enter to the last leave, and to the end of a transaction. */
void pins_enter(connection *c);
void pins_leave(connection *c);
void pins_end_transaction(connection *c);

/* The pin of `t`, or of the snapshot or tag that `version` names if that is not NULL. */
paimon_status pin_get(pin **out, table *t, sqlite3_value *version, paimon_error *err);

#endif
