/* Records what a transaction has read of each table. The rows that it writes may depend on those
 * reads. So if it writes to the same table, its commit fails when another commit has changed what
 * it read. */
#pragma once

#include "ext/transaction/transaction.h"
#include "paimonlite/paimon_write.h"

/* Records a read of `opened`. Outside a transaction it does nothing. */
paimon_status read_sets_add(transaction *x, const paimon_table *opened,
                            const paimon_read_builder *builder, paimon_error *err);

/* Call it when a transaction begins. Each open cursor counts as a read of its whole table. */
paimon_status read_sets_add_open_cursors(struct connection *c, paimon_error *err);

/* Call it at a write to the table in `directory`, which here and below comes from pin_directory. It
 * records that the write may depend on all reads of that table so far. */
paimon_status read_sets_precede_write(transaction *x, const char *directory, paimon_error *err);
/* Makes the commit fail if another commit has changed what was read before the last write. */
paimon_status read_sets_guard_commit(const transaction *x, const char *directory,
                                     paimon_commit *commit, paimon_error *err);

/* Call it at the end of the transaction, after its commits have been freed. */
void read_sets_free(transaction *x);
