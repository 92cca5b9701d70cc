/* Maintaining a table: compaction, expiry, orphans, tags, branches, rollback and checking.
 * docs/upkeep.md has the rules, and describes the JSON that is written into `report`.
 *
 * Every function but paimon_table_check works on the latest state of the table's branch. The handle
 * `table` stays at its own snapshot. A `report` is replaced only on success. */
#ifndef PAIMONLITE_PAIMON_UPKEEP_H
#define PAIMONLITE_PAIMON_UPKEEP_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Settings for one call; NULL gives the defaults. Start from `{.size = sizeof(paimon_upkeep)}`.
 * Later releases add members at the end, and 0 in those keeps today's behaviour. An older library
 * fails with PAIMON_UNSUPPORTED if such a member is set. The callbacks run on the calling
 * thread. */
typedef struct paimon_upkeep {
  size_t size;
  bool dry_run; /* Report what would be done, and change nothing. */
  /* Once this returns true, the call fails with PAIMON_INTERRUPTED. The table stays valid, but
   * unreferenced files may be left behind. */
  bool (*interrupted)(void *context);
  /* Reports progress. Each stage counts in its own unit up to `total`, and may start over. */
  void (*progress)(void *context, const char *stage, size_t done, size_t total);
  void *context;
} paimon_upkeep;

/* Compacts every bucket fully, which makes all committed rows visible. It does so even if the
 * option `write-only` stops commits from compacting. `*snapshot_id` is the last snapshot that it
 * published, or 0 if there was nothing to do. It has no dry run, and expires nothing. */
PAIMON_API paimon_status paimon_table_compact(int64_t *snapshot_id, const paimon_table *table,
                                              const paimon_upkeep *how, paimon_error *err);

/* Removes all but the newest `keep` snapshots, and the files that only the removed ones need. If
 * `keep` is 0, the table's options decide which go. Those that a consumer (paimon_stream.h) still
 * needs stay. Tags and consumers whose retention time has passed are removed too. */
PAIMON_API paimon_status paimon_table_expire(paimon_text *report, const paimon_table *table,
                                             int64_t keep, const paimon_upkeep *how,
                                             paimon_error *err);
/* Removes the files that no branch refers to and that are older than `age`, such as "12 h". NULL
 * means one day. Beware that a write which has been open for longer than `age` loses its files. */
PAIMON_API paimon_status paimon_table_remove_orphans(paimon_text *report, const paimon_table *table,
                                                     const char *age, const paimon_upkeep *how,
                                                     paimon_error *err);

/* Tags a snapshot, or the latest if `snapshot_id` is 0, and puts its id into `*tagged`. The tag
 * lasts for the table's `tag.default-time-retained`, if that is set. */
PAIMON_API paimon_status paimon_table_create_tag(int64_t *tagged, const paimon_table *table,
                                                 const char *name, int64_t snapshot_id,
                                                 const paimon_upkeep *how, paimon_error *err);
/* Deletes a tag, and the files that only this tag needs. */
PAIMON_API paimon_status paimon_table_delete_tag(paimon_text *report, const paimon_table *table,
                                                 const char *name, const paimon_upkeep *how,
                                                 paimon_error *err);

/* Creates a branch that starts from `tag`, or an empty branch if `tag` is NULL. */
PAIMON_API paimon_status paimon_table_create_branch(const paimon_table *table, const char *name,
                                                    const char *tag, const paimon_upkeep *how,
                                                    paimon_error *err);
/* Deletes a branch. Its data files stay until paimon_table_remove_orphans removes them. */
PAIMON_API paimon_status paimon_table_delete_branch(paimon_text *report, const paimon_table *table,
                                                    const char *name, const paimon_upkeep *how,
                                                    paimon_error *err);

/* Rolls the table back to `tag`, or to `snapshot_id` if `tag` is NULL. Later snapshots and their
 * tags are deleted, and their files become orphans. Stop all writers to the branch first. */
PAIMON_API paimon_status paimon_table_rollback(paimon_text *report, const paimon_table *table,
                                               int64_t snapshot_id, const char *tag,
                                               const paimon_upkeep *how, paimon_error *err);

/* Reads every file of the handle's snapshot, and reports the faults as a JSON array. */
PAIMON_API paimon_status paimon_table_check(paimon_text *report, const paimon_table *table,
                                            const paimon_upkeep *how, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
