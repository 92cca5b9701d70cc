/* What a transaction has read of each table. If it then writes to the table, its commit fails
 * should another have changed any of that, since the rows written may follow from the rows read. */
#pragma once

#include "ext/transaction/transaction.h"
#include "paimonlite/paimon_write.h"

/* Records a read of `opened`. Outside a transaction it does nothing. */
paimon_status read_sets_add(transaction *x, const paimon_table *opened,
                            const paimon_read_builder *builder, paimon_error *err);

/* For the start of a transaction. A cursor that is open counts as a read of its whole table. */
paimon_status read_sets_add_open_cursors(struct connection *c, paimon_error *err);

/* Below, `directory` is as pin_directory gives it. */

/* Notes that a write to the table follows all of its reads so far. */
paimon_status read_sets_precede_write(transaction *x, const char *directory, paimon_error *err);
/* Makes the commit depend on the reads that a write has followed. */
paimon_status read_sets_guard_commit(const transaction *x, const char *directory,
                                     paimon_commit *commit, paimon_error *err);

/* At the end of the transaction, after its commits have been freed. */
void read_sets_free(transaction *x);
