#include "engine/upkeep/history/history.h"

#include "engine/meta/history/tag.h"
#include "engine/meta/history/travel.h"
#include "engine/meta/paths/allowed_paths.h"

paimon_status pm_history_exists(bool *out, const pm_sweep *sweep, const char *path,
                                paimon_error *err) {
  pm_path_info info;
  PM_ALLOCATED(path);
  PM_TRY(sweep->branch->fs->stat(&info, sweep->branch->fs, path, err));
  *out = info.kind != PM_PATH_ABSENT;
  return PAIMON_OK;
}

paimon_status pm_history_publish(const pm_sweep *sweep, const char *path, const pm_buffer *text,
                                 paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  bool uncertain;
  PM_TRY(pm_buffer_check(text, err));
  PM_TRY(pm_allowed_check(sweep->branch, fs, path, err));
  const paimon_status status = fs->publish(&uncertain, fs, path, pm_buffer_slice(text), err);
  return uncertain ? pm_within(status, err, "'%s' may have been published all the same", path)
                   : status;
}

paimon_status pm_history_publish_snapshot(const pm_sweep *sweep, const char *path,
                                          const pm_snapshot *snapshot, int64_t retained_millis,
                                          paimon_error *err) {
  PM_ALLOCATED(path);
  pm_buffer text = {0};
  pm_tag_print(&text, snapshot, retained_millis);
  const paimon_status status = pm_history_publish(sweep, path, &text, err);
  pm_buffer_release(&text);
  return status;
}

paimon_status pm_history_find_snapshot(pm_snapshot **out, const char **path, pm_sweep *sweep,
                                       int64_t id, paimon_error *err) {
  const pm_branch *branch = sweep->branch;
  const paimon_status status =
      id == 0 ? pm_branch_latest_snapshot(out, branch, err) : pm_travel_to_id(out, branch, id, err);
  if (status == PAIMON_OK && *out != NULL) {
    *path = pm_snapshot_path(&sweep->arena, branch, (*out)->id);
    return PAIMON_OK;
  }
  if (status != PAIMON_NOT_FOUND) {
    return status != PAIMON_OK ? status
                               : pm_fail(err, PAIMON_NOT_FOUND, "the table has no snapshot yet");
  }
  const paimon_error absence = *err;
  pm_names tags;
  PM_TRY(pm_branch_names(&tags, &sweep->arena, branch, "tag", err));
  for (size_t i = 0; i < tags.count; i++) {
    PM_TRY(pm_branch_tag(out, branch, tags.items[i], err));
    if ((*out)->id == id) {
      *path = pm_sweep_path(sweep, branch, "tag", tags.items[i]);
      return PAIMON_OK;
    }
    pm_release(*out);
    *out = NULL;
  }
  *err = absence;
  return PAIMON_NOT_FOUND;
}
