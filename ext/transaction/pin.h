/* A pin holds one snapshot of a table open, so that a statement or a transaction sees the same data
 * throughout.
 *
 * Pins last while a cursor is open on any Paimon table, which is to the end of a statement. Inside
 * a transaction they last until it ends, which ext/transaction/watcher.h finds out. Afterwards a
 * pin becomes idle, and a later statement reuses it if its table has not changed. */
#pragma once

#include "ext/table/table.h"

typedef struct pin {
  struct pin *next;
  uint64_t serial;
  char *key;    /* The location and options as text. NULL if the pin shows uncommitted rows. */
  bool retired; /* It is out of date, so only the cursors that already use it may go on. */
  bool is_time_travel;  /* A query chose its version by an argument, as in t(3). */
  bool knows_directory; /* Whether `directory` has been worked out. */
  char *directory;
  paimon_table *opened;
  struct plan_state *states; /* Each query plan's cached state, such as a join index. */
  size_t readers;            /* The calls of paimon_rows that are using it. They have no state. */
  bool had_reader;
} pin;

/* Call these around anything that uses pins. Calls may nest, and pins last until the final
 * leave. */
void pins_enter(connection *c);
void pins_leave(connection *c);
/* Releases the pins, unless a cursor or a transaction is still open. */
void pins_drop_unused(connection *c);
/* Frees all pins, when the connection closes. */
void pins_free(connection *c);

/* Retires the pins on the directory of `changed`, so that later statements open it again. */
void pins_retire(connection *c, const paimon_table *changed);

/* Finds or makes the pin of `t`, which shows the transaction's own changes. If `version` is not
 * NULL, it is the pin of that snapshot id or tag instead. */
paimon_status pin_get(pin **out, table *t, sqlite3_value *version, paimon_error *err);

/* The same, but it shows only committed rows. */
paimon_status pin_get_committed(pin **out, table *t, sqlite3_value *version, paimon_error *err);

bool pin_is_in_use(const pin *p);
/* Gives the table's directory with links resolved, by which writers are matched with pins. It gives
 * NULL if the pin cannot be written to, as for an earlier snapshot. */
paimon_status pin_directory(const char **out, pin *p, paimon_error *err);
/* Returns the part of the key that holds the options. */
const char *pin_options(const pin *p);
