/* Rolls a table back to an earlier snapshot, by deleting all later snapshots and tags. */
#include <inttypes.h>

#include "engine/base/advice.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/history/generations.h"
#include "engine/upkeep/history/history.h"
#include "engine/write/commit/owner_rules.h"

static paimon_status find_later_tags(pm_names *out, pm_sweep *sweep, int64_t id,
                                     paimon_error *err) {
  PM_TRY(pm_branch_names(out, &sweep->arena, sweep->branch, "tag", err));
  const size_t count = out->count;
  out->count = 0;
  for (size_t i = 0; i < count; i++) {
    pm_snapshot *tag;
    PM_TRY(pm_branch_tag(&tag, sweep->branch, out->items[i], err));
    if (tag->id > id) {
      out->items[out->count++] = out->items[i];
    }
    pm_release(tag);
  }
  return PAIMON_OK;
}

/* Deletes the files KIND/KIND-N with N above `id`, the highest first, so that no gap appears. */
static paimon_status remove_above(int64_t *count, pm_sweep *sweep, const char *kind, int64_t id,
                                  paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, kind, err));
  *count = 0;
  for (size_t i = ids.count; i-- > 0 && ids.items[i] > id; ++*count) {
    const char *name = pm_arena_format(&sweep->arena, "%" PRId64, ids.items[i]);
    PM_ALLOCATED(name);
    /* Report progress, but ignore interrupts: a rollback must not stop halfway. */
    if (sweep->how.progress != NULL) {
      sweep->how.progress(sweep->how.context, "rolling back", (size_t)*count, ids.count);
    }
    PM_TRY(pm_sweep_remove(sweep, pm_sweep_path(sweep, sweep->branch, kind, name), err));
  }
  return PAIMON_OK;
}

/* If the target has expired and only a tag has it, writes its snapshot file again. This comes
 * before the later snapshots are deleted, so that a crash never leaves an empty table. */
static paimon_status restore(bool *restored, pm_sweep *sweep, const pm_snapshot *target,
                             paimon_error *err) {
  pm_snapshot *present;
  const paimon_status status = pm_branch_snapshot(&present, sweep->branch, target->id, err);
  if (status == PAIMON_OK) {
    const bool same = strcmp(present->delta.name, target->delta.name) == 0;
    pm_release(present);
    return same ? PAIMON_OK
                : pm_invalid(err, "the tag differs from the table's snapshot %" PRId64, target->id);
  }
  if (status != PAIMON_NOT_FOUND || sweep->how.dry_run) {
    return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
  }
  *restored = true;
  return pm_history_publish_snapshot(
      sweep, pm_snapshot_path(&sweep->arena, sweep->branch, target->id), target, -1, err);
}

static paimon_status roll_files_back(int64_t *snapshots, pm_sweep *sweep, const pm_snapshot *target,
                                     pm_names tags, paimon_error *err) {
  int64_t records;
  bool restored = false;
  /* Delete the hint file LATEST, so that others list the snapshots until we have finished. They
   * would trust a hint naming the target if the next id had expired. Had we crashed, a writer would
   * then commit below the snapshots not yet deleted, and those would hide its rows. */
  PM_TRY(pm_sweep_write_hint(sweep, "LATEST", 0, err));
  PM_TRY(restore(&restored, sweep, target, err));
  /* Tags go first, so that a crash leaves none that points past the latest snapshot. */
  PM_TRY(pm_sweep_remove_named(sweep, "tag", tags, err));
  PM_TRY(remove_above(snapshots, sweep, "snapshot", target->id, err));
  PM_TRY(remove_above(&records, sweep, "expired", target->id, err));
  if (restored) {
    PM_TRY(pm_sweep_write_hint(sweep, "EARLIEST", target->id, err));
  }
  return pm_sweep_write_hint(sweep, "LATEST", target->id, err);
}

/* Lets a catalog service roll back. We delete only our expired/ files (see pm_commit_users). */
static paimon_status roll_back_in_catalog(int64_t *snapshots, pm_sweep *sweep, int64_t id,
                                          const char *tag, paimon_error *err) {
  pm_ids ids;
  int64_t records;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, "snapshot", err));
  *snapshots = 0;
  for (size_t i = 0; i < ids.count; i++) {
    *snapshots += ids.items[i] > id;
  }
  if (!sweep->how.dry_run) {
    PM_TRY(pm_catalog_ops(sweep->branch)->rollback(sweep->branch, id, tag, err));
  }
  return remove_above(&records, sweep, "expired", id, err);
}

/* Refuses a target from before a REPLACE TABLE. A rollback keeps the latest schema, so readers
 * would match the old files to unrelated columns. */
static paimon_status refuse_earlier_generation(const pm_store *store, const pm_snapshot *target,
                                               paimon_error *err) {
  if (pm_snapshot_begins_replace(target)) {
    return PAIMON_OK;
  }
  pm_schema *latest;
  const pm_schema *then;
  int64_t end = -1;
  PM_TRY(pm_store_schema(&then, store, target->schema_id, err));
  PM_TRY(pm_branch_latest_schema(&latest, &store->branch, err));
  const paimon_status status = pm_schemas_agree(then, latest)
                                   ? PAIMON_OK
                                   : pm_generation_end(&end, store, then, latest, err);
  pm_release(latest);
  return status != PAIMON_OK || end < 0
             ? status
             : pm_invalid(err,
                          "snapshot %" PRId64
                          " is from before a REPLACE TABLE, whose columns would stay; open it with "
                          "%s, and copy its rows",
                          target->id, pm_advice()->time_travel_option);
}

/* `tag` is the tag by which the caller named `target`, or NULL. */
static paimon_status roll_back(pm_sweep *sweep, const pm_snapshot *target, const char *tag,
                               paimon_error *err) {
  pm_names tags;
  int64_t snapshots;
  PM_TRY(pm_refuse_old_changelog(sweep, sweep->branch, err));
  PM_TRY(refuse_earlier_generation(sweep->store, target, err));
  /* Read the target's metadata, so that we fail before deleting anything if it is damaged. */
  PM_TRY(pm_keep_files(sweep, target, PM_FILES_METADATA | PM_FILES_LIVE, err));
  PM_TRY(find_later_tags(&tags, sweep, target->id, err));
  PM_TRY(pm_upkeep_step(&sweep->how, NULL, 0, 0, err));
  PM_TRY(pm_catalog_ops(sweep->branch)->rollback != NULL
             ? roll_back_in_catalog(&snapshots, sweep, target->id, tag, err)
             : roll_files_back(&snapshots, sweep, target, tags, err));
  pm_json *names = pm_json_add_array(sweep->report, "tags");
  for (size_t i = 0; i < tags.count; i++) {
    pm_json_add_string(names, NULL, tags.items[i]);
  }
  pm_json_add_integer(sweep->report, "snapshots", snapshots);
  pm_json_add_integer(sweep->report, "latest", target->id);
  return PAIMON_OK;
}

paimon_status paimon_table_rollback(paimon_text *report, const paimon_table *table,
                                    int64_t snapshot_id, const char *tag, const paimon_upkeep *how,
                                    paimon_error *err) {
  pm_sweep sweep;
  pm_snapshot *target = NULL;
  const char *source;
  paimon_status status;
  PM_TRY(pm_sweep_begin(&sweep, "roll back", table, how, err));
  if (tag == NULL && snapshot_id < 1) {
    PM_STEP(pm_invalid(err, "snapshots count from 1"));
  }
  PM_STEP(tag != NULL ? pm_branch_tag(&target, sweep.branch, tag, err)
                      : pm_history_find_snapshot(&target, &source, &sweep, snapshot_id, err));
  PM_STEP(pm_store_permits(sweep.store, PM_ACTION_ROLLBACK, err));
  PM_STEP(roll_back(&sweep, target, tag, err));

done:
  pm_release(target);
  return pm_sweep_end(report, &sweep, status, err);
}
