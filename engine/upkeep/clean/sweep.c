#include "engine/upkeep/clean/sweep.h"

#include <inttypes.h>

#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/confine.h"
#include "engine/read/table.h"

/* A report lists the paths of at most this many files. */
enum { MOST_LISTED = 1000 };

void pm_sweep_init(pm_sweep *sweep, const pm_store *store, const paimon_upkeep *how) {
  *sweep =
      (pm_sweep){.action = "clean", .store = store, .branch = &store->branch, .before = INT64_MAX};
  if (how != NULL) {
    sweep->how = *how;
    sweep->interrupt = pm_upkeep_interrupt(how);
  }
  if (sweep->interrupt.interrupted != NULL) {
    sweep->outer = pm_io_watch(&sweep->interrupt);
  }
  sweep->report = pm_json_new_object(&sweep->arena);
  pm_json_add_boolean(sweep->report, "dry_run", sweep->how.dry_run);
}

static paimon_status check_table(const paimon_table *table, paimon_error *err) {
  if (table->view != PM_VIEW_ROWS || table->store->listing != NULL) {
    return pm_invalid(err, "system tables and bare files are read-only");
  }
  if (table->store->in_the_past) {
    return pm_invalid(err, "the past is read-only");
  }
  return pm_options_allow(&table->store->options, PM_UPKEEP, err);
}

paimon_status pm_sweep_begin(pm_sweep *sweep, const char *action, const paimon_table *table,
                             const paimon_upkeep *how, paimon_error *err) {
  paimon_upkeep accepted;
  paimon_status status = pm_upkeep_accept(&accepted, how, err);
  if (status == PAIMON_OK) {
    status = check_table(table, err);
  }
  PM_TRY(pm_within(status, err, "cannot %s '%s'", action, table->store->path));
  pm_sweep_init(sweep, table->store, &accepted);
  sweep->action = action;
  return PAIMON_OK;
}

static paimon_status finish_report(paimon_text *out, pm_sweep *sweep, paimon_error *err) {
  PM_TRY(pm_buffer_check(&sweep->removed, err));
  pm_json_add_integer(sweep->report, "files", sweep->files);
  pm_json_add_integer(sweep->report, "bytes", sweep->bytes);
  pm_json_add_integer(sweep->report, "left_outside", sweep->left_outside);
  pm_json *paths = pm_json_add_array(sweep->report, "paths");
  for (size_t i = 0; i < PM_ITEM_COUNT(sweep->removed, const char *); i++) {
    pm_json_add_string(paths, NULL, PM_ITEMS(sweep->removed, const char *)[i]);
  }
  pm_buffer text = {0};
  pm_json_print(&text, sweep->report);
  return pm_upkeep_report(out, &text, err);
}

paimon_status pm_sweep_end(paimon_text *report, pm_sweep *sweep, paimon_status status,
                           paimon_error *err) {
  if (status == PAIMON_OK && report != NULL) {
    status = finish_report(report, sweep, err);
  }
  if (sweep->interrupt.interrupted != NULL) {
    pm_io_watch(sweep->outer);
  }
  pm_map_release(&sweep->needed);
  pm_map_release(&sweep->visited);
  pm_map_release(&sweep->candidate_paths);
  pm_buffer_release(&sweep->candidates);
  pm_buffer_release(&sweep->removed);
  pm_arena_release(&sweep->arena);
  return pm_within(status, err, "cannot %s '%s'", sweep->action, sweep->store->path);
}

paimon_status pm_sweep_remove_confined(pm_sweep *sweep, const char *path, paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  pm_path_info info;
  PM_TRY(fs->stat(&info, fs, path, err));
  if (info.kind != PM_PATH_FILE || info.modified_millis >= sweep->before) {
    return PAIMON_OK;
  }
  if (!sweep->how.dry_run) {
    PM_TRY(fs->remove(fs, path, err));
  }
  if (sweep->files < MOST_LISTED) {
    const char *in_table = path + strlen(sweep->store->path) + 1;
    pm_buffer_append(&sweep->removed, &in_table, sizeof in_table);
  }
  sweep->files++;
  sweep->bytes += (int64_t)info.size;
  return PAIMON_OK;
}

paimon_status pm_sweep_remove(pm_sweep *sweep, const char *path, paimon_error *err) {
  PM_ALLOCATED(path);
  PM_TRY(pm_confined_check(sweep->branch, path, err));
  return pm_sweep_remove_confined(sweep, path, err);
}

paimon_status pm_sweep_check_folder(pm_sweep *sweep, const char *folder, paimon_error *err) {
  const char *path = pm_arena_format(&sweep->arena, "%s/", folder);
  PM_ALLOCATED(path);
  return pm_confined_check(sweep->branch, path, err);
}

const char *pm_sweep_path(pm_sweep *sweep, const pm_branch *branch, const char *kind,
                          const char *name) {
  return pm_arena_format(&sweep->arena, "%s/%s/%s-%s", branch->path, kind, kind, name);
}

paimon_status pm_sweep_remove_named(pm_sweep *sweep, const char *kind, pm_names names,
                                    paimon_error *err) {
  for (size_t i = 0; i < names.count; i++) {
    PM_TRY(pm_sweep_remove(sweep, pm_sweep_path(sweep, sweep->branch, kind, names.items[i]), err));
  }
  return PAIMON_OK;
}

paimon_status pm_sweep_read_hint(int64_t *out, pm_sweep *sweep, const pm_branch *branch,
                                 const char *name, paimon_error *err) {
  const char *path = pm_arena_format(&sweep->arena, "%s/snapshot/%s", branch->path, name);
  PM_ALLOCATED(path);
  pm_buffer text = {0};
  const paimon_status status = pm_allowed_read_all(&text, branch, path, err);
  if (status != PAIMON_OK || !pm_parse_int64(out, pm_trim(pm_buffer_slice(&text)))) {
    *out = 0;
  }
  pm_buffer_release(&text);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

paimon_status pm_sweep_write_hint(pm_sweep *sweep, const char *name, int64_t id,
                                  paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  const char *path = pm_arena_format(&sweep->arena, "%s/snapshot/%s", sweep->branch->path, name);
  const char *text = pm_arena_format(&sweep->arena, "%" PRId64, id);
  PM_ALLOCATED(path);
  PM_ALLOCATED(text);
  PM_TRY(pm_confined_check(sweep->branch, path, err));
  if (sweep->how.dry_run) {
    return PAIMON_OK;
  }
  return id == 0 ? fs->remove(fs, path, err) : fs->replace(fs, path, pm_slice_of(text), false, err);
}
