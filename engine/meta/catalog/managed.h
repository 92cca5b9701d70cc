/* A table that a REST catalog manages, at <catalog>/<database>.db/<table>.
 *
 * The catalog rides on the table's file system, so whatever has a branch has the catalog too. That
 * file system passes calls on to the storage, but refuses to write what only the server may:
 * snapshots and schemas. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* Whether `location` is a REST catalog's. Its tables have no $ in their own names. */
bool pm_is_managed_location(const char *location);

typedef struct pm_managed_place {
  paimon_context *context; /* For the table's stores; it owns the rest. The caller releases it. */
  const pm_fs *fs;
  const char *path;
  const char *format_schema; /* A format table's schema, as JSON. NULL for a Paimon table. */
} pm_managed_place;

/* Asks the catalog where the table is. Refuses one with row filters or masks. */
paimon_status pm_managed_open(pm_managed_place *out, paimon_context *context, const char *location,
                              paimon_error *err);

/* The location of the table that `fs` was opened for; NULL if no catalog manages it. */
const char *pm_managed_location(const pm_fs *fs);
/* Whether the server keeps the snapshots as well as the schema. Of an external table it does not.
 */
bool pm_managed_keeps_snapshots(const pm_fs *fs);
/* Whether it keeps this branch's schema. An external table's branches are made without it. */
bool pm_managed_keeps_schemas(const pm_branch *branch);

/* Refuses a branch that has row filters or column masks of its own; opening the table has looked
 * only at those of main. Any other branch, managed or not, passes. */
paimon_status pm_managed_check_branch(const pm_branch *branch, paimon_error *err);

/* ---- For a branch of which pm_managed_keeps_schemas ---- */

paimon_status pm_managed_latest_schema(pm_schema **out, const pm_branch *branch, paimon_error *err);
/* Has the server turn `from` into `to`, which is one valid change away. */
paimon_status pm_managed_alter(const pm_branch *branch, const pm_schema *from, const pm_schema *to,
                               paimon_error *err);
/* Drops the table, if it is as it was made and is still the one that was opened. */
paimon_status pm_managed_undo_create(const pm_branch *branch, paimon_error *err);

/* ---- For a branch of which pm_managed_keeps_snapshots ---- */

/* NULL if nothing was committed. */
paimon_status pm_managed_latest_snapshot(pm_snapshot **out, const pm_branch *branch,
                                         paimon_error *err);
/* Has the server publish the snapshot `text` after `base`, which may be NULL. `delta` is an array
 * of its pm_entry. Fails as pm_fs.publish does, but has looked before it says `*uncertain`. */
paimon_status pm_managed_commit(bool *uncertain, const pm_store *store, const pm_snapshot *base,
                                pm_slice text, const pm_buffer *delta, paimon_error *err);
/* `tag` may be NULL. */
paimon_status pm_managed_create_branch(const pm_branch *from, const char *name, const char *tag,
                                       paimon_error *err);
paimon_status pm_managed_delete_branch(const pm_branch *from, const char *name, paimon_error *err);
/* To `tag`, or if that is NULL to the snapshot `id`. */
paimon_status pm_managed_rollback(const pm_branch *branch, int64_t id, const char *tag,
                                  paimon_error *err);

/* ---- For any branch ---- */

/* Applies the refusals of PM_WRITING, except that a catalog learns of partitions from the commits.
 */
paimon_status pm_branch_check_writable(const pm_branch *branch, const pm_options *options,
                                       paimon_error *err);

/* ---- Creating ---- */

/* The options that the catalog gives new tables, under `given`. */
paimon_status pm_managed_defaults(pm_options *out, pm_arena *arena, paimon_context *context,
                                  const char *location, const pm_options *given, paimon_error *err);
/* `schema` is the text of a valid first schema. */
paimon_status pm_managed_create(paimon_context *context, const char *location, pm_slice schema,
                                paimon_error *err);
