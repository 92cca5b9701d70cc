/* Tables that a catalog service manages, and the operations that such a service takes over from
 * the table's files.
 *
 * Opening such a table makes a context of its own, which points to the pm_catalog_table. Any code
 * that has a branch can therefore ask pm_catalog_ops whether the catalog does an operation. */
#pragma once

#include "engine/meta/store.h"

/* What a catalog does for one branch of a table. Any function may be NULL, which means that the
 * engine does that operation on the table's files. The caller releases each `*out`. */
typedef struct pm_branch_ops {
  /* Whether `commit` tells the catalog which partitions it changed. If it does not, we refuse to
   * write to a table that asks for this with the option metastore.partitioned-table. */
  bool registers_partitions;

  /* Fails if the catalog hides rows or column values of this branch from users, which we cannot do.
   * Opening calls it when it does not call `latest_schema`, which must make the same check. */
  paimon_status (*check_access)(const pm_branch *branch, paimon_error *err);
  paimon_status (*latest_schema)(pm_schema **out, const pm_branch *branch, paimon_error *err);
  /* Replaces the schema `from` with `to`. They differ by one change, which has been validated. */
  paimon_status (*alter)(const pm_branch *branch, const pm_schema *from, const pm_schema *to,
                         paimon_error *err);
  /* Drops the table, unless it has been changed since it was created. */
  paimon_status (*undo_create)(const pm_branch *branch, paimon_error *err);

  /* Sets `*out` to NULL if nothing has been committed. If this is set, the catalog decides which
   * snapshots exist, whatever the files say, and the next four functions must be set too. */
  paimon_status (*latest_snapshot)(pm_snapshot **out, const pm_branch *branch, paimon_error *err);
  /* Publishes the snapshot whose JSON is `text` as the successor of `base`, which may be NULL.
   * `delta` has a pm_entry for each file added or deleted. Returns PAIMON_EXISTS if another commit
   * took the id. Sets `*uncertain` if it fails and cannot tell whether the snapshot was
   * published. */
  paimon_status (*commit)(bool *uncertain, const pm_store *store, const pm_snapshot *base,
                          pm_slice text, const pm_buffer *delta, paimon_error *err);
  /* The new branch starts at `tag`, or is empty if that is NULL. */
  paimon_status (*create_branch)(const pm_branch *from, const char *name, const char *tag,
                                 paimon_error *err);
  paimon_status (*delete_branch)(const pm_branch *from, const char *name, paimon_error *err);
  /* Rolls back to `tag`, or to the snapshot `id` if `tag` is NULL. */
  paimon_status (*rollback)(const pm_branch *branch, int64_t id, const char *tag,
                            paimon_error *err);
} pm_branch_ops;

/* A table as its catalog describes it. A kind of catalog may put this at the start of a larger
 * struct. It is reference-counted (engine/base/object.h), and owns what it points to. */
typedef struct pm_catalog_table {
  pm_object object;
  const char *location; /* <catalog>/<database>.db/<table> */
  const pm_fs *fs;
  const char *path;          /* The table's directory on `fs`. */
  const char *format_schema; /* The JSON schema of a folder of plain data files, or else NULL. */
  /* For the main branch and for the others. If NULL, the engine works directly on the files. */
  const pm_branch_ops *main_ops;
  const pm_branch_ops *branch_ops;
} pm_catalog_table;

/* Never returns NULL: if no catalog manages the table, every member of the result is zero. */
const pm_branch_ops *pm_catalog_ops(const pm_branch *branch);

/* Whether the catalog, rather than the snapshot files, says which snapshot is the latest. */
static inline bool pm_catalog_keeps_snapshots(const pm_branch *branch) {
  return pm_catalog_ops(branch)->latest_snapshot != NULL;
}

/* The location at which the table was opened through a catalog service, or NULL if it was not. */
static inline const char *pm_catalog_location(const pm_branch *branch) {
  const pm_catalog_table *table = branch->context->catalog_table;
  return table == NULL ? NULL : table->location;
}

/* Fails if `options` forbid writing to the branch, given what its catalog can do. */
paimon_status pm_branch_check_writable(const pm_branch *branch, const pm_options *options,
                                       paimon_error *err);
