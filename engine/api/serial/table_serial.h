/* Serializes an opened table, alone or as part of a builder. The bytes hold its location, the
 * options it was opened with (except storage settings and credentials), its schema and snapshot,
 * and a digest that tells it from a table that was later created at the same location. */
#pragma once

#include "engine/api/serial/serial.h"
#include "engine/read/table.h"

/* Fails with PAIMON_UNSUPPORTED for a handle that includes a write's uncommitted rows. */
paimon_status pm_serial_put_table(pm_buffer *out, const paimon_table *table, paimon_error *err);
/* Opens the table in `context`, at the same schema and snapshot. Fails with PAIMON_CONFLICT if the
 * table has been dropped and created again, or if a rollback and a new commit have replaced that
 * snapshot. The result does not borrow from `s`. */
paimon_status pm_serial_table(paimon_table **out, pm_serial *s, paimon_context *context,
                              paimon_error *err);

/* Hashes the store's table, branch and schema, but not its snapshot, alike in every process. A
 * serialized split holds this number to say which table it is for, so the way it is computed must
 * never change. */
paimon_status pm_store_identity(int64_t *out, const pm_store *store, paimon_error *err);

/* Makes a relative local path absolute, so that a process in another directory can use it. */
paimon_status pm_portable_path(const char **out, pm_arena *arena, const pm_fs *fs, const char *path,
                               paimon_error *err);
