/* The watcher is an empty virtual table through which we learn when a transaction ends.
 *
 * SQLite calls the transaction hooks only of tables that a transaction writes to. A transaction
 * that only reads must keep its snapshots too, so we run a DELETE of no rows on the watcher, which
 * makes SQLite call its hooks. It is temp.paimon_transaction, since writing `temp` locks no file.
 *
 * In a new database we put off creating it, since any CREATE makes PRAGMA encoding final. Until
 * then main.paimon_transaction stands in, which needs no CREATE because the module is eponymous.
 * The stand-in is used only if `main` has no file, as the DELETE would lock that file. */
#pragma once

#include "ext/transaction/transaction.h"

typedef struct watcher_state {
  const participant *joined; /* The watcher, while it takes part in a transaction; or NULL. */
  bool is_deferred;          /* Creating temp.paimon_transaction has been put off. */
  bool is_being_created;     /* Our CREATE VIRTUAL TABLE is running. */
} watcher_state;

/* Registers the module, and creates the table unless the database is new. */
int watcher_install(struct connection *c);

/* Call it when a cursor opens. If a transaction is open, the watcher joins it. Where that fails, as
 * under PRAGMA query_only, each statement has its own snapshot. */
void watcher_begin_reading(struct connection *c);
/* Call it when a cursor closes. A transaction may have begun since the cursor was opened, and this
 * makes the cursor's read a part of that transaction. */
void watcher_end_reading(struct connection *c);

/* Call it when a Paimon table is created or connected. It creates the watcher if that is due. For a
 * table that is created inside a transaction, it fails unless the watcher can join. */
paimon_status watcher_prepare_for_table(struct connection *c, bool creating, paimon_error *err);
