#include "engine/write/commit/latest.h"

#include <inttypes.h>

#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/paths/confine.h"
#include "engine/write/commit/owner.h"

enum { SHORT_HISTORY = 256, BURST_MILLIS = 1000 };

bool pm_snapshot_is_in_burst(const pm_snapshot *latest) {
  const int64_t now = pm_now_millis();
  return latest != NULL && latest->id > SHORT_HISTORY && latest->time_millis <= now &&
         latest->time_millis > now - BURST_MILLIS && pm_snapshot_is_ours(latest);
}

bool pm_snapshot_path_is(pm_path_kind kind, pm_arena *arena, const pm_branch *branch, int64_t id) {
  const char *path = pm_snapshot_path(arena, branch, id);
  pm_path_info info;
  paimon_error ignored;
  return path != NULL && branch->fs->stat(&info, branch->fs, path, &ignored) == PAIMON_OK &&
         info.kind == kind;
}

void pm_hint_write(const pm_branch *branch, const char *name, int64_t id) {
  pm_arena arena = {0};
  const char *path = pm_arena_format(&arena, "%s/snapshot/%s", branch->path, name);
  const char *text = pm_arena_format(&arena, "%" PRId64, id);
  paimon_error ignored;
  if (path != NULL && text != NULL && !pm_catalog_keeps_snapshots(branch)) {
    pm_confined_replace(branch, path, pm_slice_of(text), false, &ignored);
  }
  pm_arena_release(&arena);
}

/* Lists the snapshots, and replaces `*latest` if one has a higher id. */
static paimon_status move_past_gap(pm_snapshot **latest, pm_arena *arena, const pm_branch *branch,
                                   paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, arena, branch, "snapshot", err));
  const int64_t hinted = (*latest)->id;
  size_t later = 0;
  while (later < ids.count && ids.items[ids.count - 1 - later] > hinted) {
    later++;
  }
  if (later == 0) {
    return PAIMON_OK;
  }
  const int64_t highest = ids.items[ids.count - 1];
  pm_release(*latest);
  PM_TRY(pm_branch_snapshot(latest, branch, highest, err));
  /* If the ids have a gap, correct the LATEST hint. Readers trust it, so a transaction that read
   * the stale snapshot and conflicted would read it again, and conflict, on every retry. */
  if (highest - hinted > (int64_t)later) {
    pm_hint_write(branch, "LATEST", highest);
  }
  return PAIMON_OK;
}

paimon_status pm_highest_snapshot(pm_snapshot **out, const pm_branch *branch, paimon_error *err) {
  PM_TRY(pm_branch_latest_snapshot(out, branch, err));
  if (*out == NULL || pm_catalog_keeps_snapshots(branch) || pm_snapshot_is_in_burst(*out)) {
    return PAIMON_OK;
  }
  pm_arena arena = {0};
  const paimon_status status = move_past_gap(out, &arena, branch, err);
  pm_arena_release(&arena);
  return pm_release_if_failed(out, status);
}

pm_snapshot *pm_snapshot_to_retry_with(paimon_status status, const pm_branch *branch,
                                       const pm_snapshot *snapshot) {
  pm_snapshot *latest = NULL;
  paimon_error ignored;
  if (status == PAIMON_NOT_FOUND &&
      pm_branch_latest_snapshot(&latest, branch, &ignored) == PAIMON_OK && latest != NULL &&
      (snapshot == NULL || latest->id > snapshot->id)) {
    return latest;
  }
  pm_release(latest);
  return NULL;
}

bool pm_was_overtaken(paimon_status status, const pm_branch *branch, const pm_snapshot *snapshot) {
  pm_snapshot *newer = pm_snapshot_to_retry_with(status, branch, snapshot);
  const bool overtaken = newer != NULL;
  pm_release(newer);
  return overtaken;
}
