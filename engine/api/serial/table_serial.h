/* A table as it was opened, as part of serialized bytes: where it lies, its overrides less any that
 * configure storage, its schema and snapshot, and what tells it from a table made anew. */
#pragma once

#include "engine/api/serial/serial.h"
#include "engine/read/table.h"

/* Refuses, by name, a write's view that holds uncommitted rows. */
paimon_status pm_serial_put_table(pm_buffer *out, const paimon_table *table, paimon_error *err);
/* Opens it in `context`, at the same schema and snapshot. PAIMON_CONFLICT if the table has been
 * made anew, or that snapshot replaced after a rollback. The result does not borrow from `s`. */
paimon_status pm_serial_table(paimon_table **out, pm_serial *s, paimon_context *context,
                              paimon_error *err);

/* A number that two stores share, in any process, if they are one branch of one table with the same
 * schema. The snapshot does not count. It is part of serialized bytes, so it must never change. */
paimon_status pm_store_identity(int64_t *out, const pm_store *store, paimon_error *err);

/* `path` on `fs` as a process in another directory must name it. */
paimon_status pm_portable_path(const char **out, pm_arena *arena, const pm_fs *fs, const char *path,
                               paimon_error *err);
