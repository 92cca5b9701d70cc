/* What a transaction has read of each table. If it then writes to the table, its commit fails
 * should another have changed any of that, since the rows written may follow from the rows read. */
#ifndef PAIMON_EXT_READINGS_H
#define PAIMON_EXT_READINGS_H

#include "engine/paimon_write.h"
#include "ext/transaction.h"

/* Records a read of `opened`. Outside a transaction it does nothing. */
paimon_status readings_add(transaction *x, const paimon_table *opened,
                           const paimon_read_builder *builder, paimon_error *err);

/* For the start of a transaction. A cursor that is open counts as a read of its whole table. */
paimon_status readings_add_open_cursors(struct connection *c, paimon_error *err);

/* Below, `directory` is as pin_directory gives it. */

/* Notes that a write to the table follows all of its reads so far. */
paimon_status readings_precede_write(transaction *x, const char *directory, paimon_error *err);
/* Makes the commit depend on the reads that a write has followed. */
paimon_status readings_guard_commit(const transaction *x, const char *directory,
                                    paimon_commit *commit, paimon_error *err);

/* At the end of the transaction, after its commits have been freed. */
void readings_free(transaction *x);

#endif
