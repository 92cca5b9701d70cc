/* Creates and deletes tags. */
#include <inttypes.h>

#include "engine/upkeep/history/history.h"

static paimon_status publish_tag(pm_sweep *sweep, const char *name, const pm_snapshot *snapshot,
                                 const char *source, paimon_error *err) {
  const char *path = pm_sweep_path(sweep, sweep->branch, "tag", name);
  PM_TRY(pm_options_allow(&sweep->store->options, PM_TAGGING, err));
  int64_t retained = -1;
  PM_TRY(pm_opt_number(&retained, &sweep->store->options, PM_OPT_TAG_DEFAULT_TIME_RETAINED, err));
  paimon_status status;
  if (sweep->how.dry_run) {
    bool taken;
    PM_TRY(pm_history_exists(&taken, sweep, path, err));
    if (!taken) {
      return PAIMON_OK;
    }
    status = PAIMON_EXISTS;
  } else {
    status = pm_history_publish_snapshot(sweep, path, snapshot, retained, err);
  }
  if (status == PAIMON_EXISTS) {
    return pm_fail(err, PAIMON_EXISTS, "the tag '%s' exists", name);
  }
  PM_TRY(status);
  /* Undo the tag if its snapshot has just expired, as that expiry may have deleted its files. */
  bool remains;
  PM_TRY(pm_within(pm_history_exists(&remains, sweep, source, err), err,
                   "the tag may have been made all the same"));
  if (!remains) {
    PM_TRY(pm_sweep_remove(sweep, path, err));
    return pm_fail(err, PAIMON_NOT_FOUND, "snapshot %" PRId64 " has just expired", snapshot->id);
  }
  return PAIMON_OK;
}

paimon_status paimon_table_create_tag(int64_t *tagged, const paimon_table *table, const char *name,
                                      int64_t snapshot_id, const paimon_upkeep *how,
                                      paimon_error *err) {
  pm_sweep sweep;
  pm_snapshot *snapshot = NULL;
  const char *source = NULL;
  paimon_status status;
  *tagged = 0;
  PM_TRY(pm_sweep_begin(&sweep, "tag", table, how, err));
  PM_STEP(pm_branch_check_new_name("tag", name, err));
  PM_STEP(pm_history_find_snapshot(&snapshot, &source, &sweep, snapshot_id, err));
  PM_STEP(publish_tag(&sweep, name, snapshot, source, err));
  *tagged = snapshot->id;

done:
  pm_release(snapshot);
  return pm_sweep_end(NULL, &sweep, status, err);
}

/* Deletes the tag. If its snapshot has expired, also deletes the files that only the tag needed. */
static paimon_status delete_tag(pm_sweep *sweep, const char *name, const pm_snapshot *tag,
                                paimon_error *err) {
  const pm_keep_scope others = {.except_tags = {&name, 1}};
  const char *path = pm_sweep_path(sweep, sweep->branch, "tag", name);
  bool retained;
  PM_TRY(pm_history_exists(&retained, sweep,
                           pm_snapshot_path(&sweep->arena, sweep->branch, tag->id), err));
  if (retained) {
    return pm_sweep_remove(sweep, path, err);
  }
  PM_TRY(pm_branch_check_in_step(sweep->branch, err));
  PM_TRY(pm_add_candidates_of(sweep, tag, PM_FILES_METADATA | PM_FILES_LIVE, err));
  PM_TRY(pm_keep_referenced(sweep, others, err));
  PM_TRY(pm_sweep_remove(sweep, path, err));
  /* Look again for needed files, in case a tag or branch has just been made from this tag. */
  PM_TRY(pm_keep_referenced(
      sweep, (pm_keep_scope){.first_snapshot = INT64_MAX, .except_tags = others.except_tags}, err));
  return pm_remove_candidates(sweep, err);
}

paimon_status paimon_table_delete_tag(paimon_text *report, const paimon_table *table,
                                      const char *name, const paimon_upkeep *how,
                                      paimon_error *err) {
  pm_sweep sweep;
  pm_snapshot *tag = NULL;
  paimon_status status;
  PM_TRY(pm_sweep_begin(&sweep, "delete a tag of", table, how, err));
  PM_STEP(pm_branch_tag(&tag, sweep.branch, name, err));
  PM_STEP(delete_tag(&sweep, name, tag, err));

done:
  pm_release(tag);
  return pm_sweep_end(report, &sweep, status, err);
}
