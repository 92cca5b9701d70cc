/* Looking after a table: compaction, expiry, orphans, tags, branches, rollback and checking. The
 * conventions are those of paimon.h; docs/upkeep.md has the rules and the JSON of the reports.
 *
 * Each call but paimon_table_check works on the table's branch as it is now, and leaves `table` as
 * it was opened. A `report` is replaced only on success. */
#ifndef PAIMONLITE_PAIMON_UPKEEP_H
#define PAIMONLITE_PAIMON_UPKEEP_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How a call runs; NULL will do in its place. Start from `{.size = sizeof(paimon_upkeep)}`. Later
 * releases add members at the end, for which 0 keeps today's behaviour; a library that finds one
 * set that it does not know fails with PAIMON_UNSUPPORTED. The callbacks run on the caller's
 * thread.
 */
typedef struct paimon_upkeep {
  size_t size;
  bool dry_run; /* Report, and change nothing. */
  /* Once it returns true the call fails with PAIMON_INTERRUPTED. The table stays whole, but may
   * have gained orphans. */
  bool (*interrupted)(void *context);
  /* `done` is at most `total`, in a unit of the stage's own. A stage may begin again. */
  void (*progress)(void *context, const char *stage, size_t done, size_t total);
  void *context;
} paimon_upkeep;

/* Compacts every bucket of the latest snapshot fully, even if the table is write-only, so that no
 * row waits unseen. `*snapshot_id` is the last that it published, or 0 if there was nothing to do.
 * It has no dry run, and expires nothing. */
PAIMON_API paimon_status paimon_table_compact(int64_t *snapshot_id, const paimon_table *table,
                                              const paimon_upkeep *how, paimon_error *err);

/* Removes all but the newest `keep` snapshots, or with 0 those that the table's options let go, and
 * the files that only they need. Consumers hold it back. Tags and consumers whose time is up go
 * too. */
PAIMON_API paimon_status paimon_table_expire(paimon_text *report, const paimon_table *table,
                                             int64_t keep, const paimon_upkeep *how,
                                             paimon_error *err);
/* Removes the files that no branch names and that are older than `age`, such as "12 h"; NULL is a
 * day. The files of a write that has been open for longer are among them. */
PAIMON_API paimon_status paimon_table_remove_orphans(paimon_text *report, const paimon_table *table,
                                                     const char *age, const paimon_upkeep *how,
                                                     paimon_error *err);

/* Tags a snapshot, or with 0 the latest. `*tagged` is its id. The tag lasts for the table's
 * `tag.default-time-retained`, if it has one. */
PAIMON_API paimon_status paimon_table_create_tag(int64_t *tagged, const paimon_table *table,
                                                 const char *name, int64_t snapshot_id,
                                                 const paimon_upkeep *how, paimon_error *err);
/* Also removes the files that only this tag needs. */
PAIMON_API paimon_status paimon_table_delete_tag(paimon_text *report, const paimon_table *table,
                                                 const char *name, const paimon_upkeep *how,
                                                 paimon_error *err);

/* A branch that starts from `tag`, or with NULL an empty one. */
PAIMON_API paimon_status paimon_table_create_branch(const paimon_table *table, const char *name,
                                                    const char *tag, const paimon_upkeep *how,
                                                    paimon_error *err);
/* The branch's own data files become orphans. */
PAIMON_API paimon_status paimon_table_delete_branch(paimon_text *report, const paimon_table *table,
                                                    const char *name, const paimon_upkeep *how,
                                                    paimon_error *err);

/* Makes `tag`, or if that is NULL `snapshot_id`, the latest snapshot. Later snapshots and their
 * tags go, and their files become orphans. No one may be writing to the branch. */
PAIMON_API paimon_status paimon_table_rollback(paimon_text *report, const paimon_table *table,
                                               int64_t snapshot_id, const char *tag,
                                               const paimon_upkeep *how, paimon_error *err);

/* Reads every file of the snapshot that `table` shows, and reports a JSON array of the faults. */
PAIMON_API paimon_status paimon_table_check(paimon_text *report, const paimon_table *table,
                                            const paimon_upkeep *how, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
