#include "engine/upkeep/clean/sweep.h"

#include <inttypes.h>

#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/confine.h"
#include "engine/read/table.h"

enum { MOST_LISTED = 1000 };

void pm_sweep_init(pm_sweep *sweep, const pm_store *store, const paimon_upkeep *how) {
  *sweep = (pm_sweep){.store = store, .branch = &store->branch, .before = INT64_MAX};
  if (how != NULL) {
    sweep->how = *how;
    sweep->interrupt = pm_upkeep_interrupt(how);
  }
  if (sweep->interrupt.interrupted != NULL) {
    sweep->outer = pm_io_watch(&sweep->interrupt);
  }
  pm_buffer_format(&sweep->report, "{\"dry_run\":%s,", sweep->how.dry_run ? "true" : "false");
}

paimon_status pm_sweep_check_options(const pm_sweep *sweep, paimon_error *err) {
  return pm_options_allow(&sweep->store->options, PM_UPKEEP, err);
}

paimon_status pm_sweep_begin(pm_sweep *sweep, const paimon_table *table, const paimon_upkeep *how,
                             paimon_error *err) {
  paimon_upkeep accepted;
  const paimon_status status = pm_upkeep_accept(&accepted, how, err);
  pm_sweep_init(sweep, table->store, &accepted);
  PM_TRY(status);
  if (table->view != PM_VIEW_ROWS || table->store->listing != NULL) {
    return pm_invalid(err, "system tables and bare files are read-only");
  }
  if (table->store->in_the_past) {
    return pm_invalid(err, "the past is read-only");
  }
  return pm_sweep_check_options(sweep, err);
}

paimon_status pm_sweep_end(paimon_text *report, pm_sweep *sweep, const char *action,
                           paimon_status status, paimon_error *err) {
  if (status == PAIMON_OK && report != NULL) {
    pm_buffer_format(&sweep->report,
                     "\"files\":%" PRId64 ",\"bytes\":%" PRId64 ",\"left_outside\":%" PRId64
                     ",\"paths\":[",
                     sweep->files, sweep->bytes, sweep->left_outside);
    pm_buffer_append(&sweep->report, sweep->removed.data, sweep->removed.size);
    pm_buffer_text(&sweep->report, "]}");
    status =
        sweep->removed.failed ? pm_no_memory(err) : pm_upkeep_report(report, &sweep->report, err);
  }
  if (sweep->interrupt.interrupted != NULL) {
    pm_io_watch(sweep->outer);
  }
  pm_map_release(&sweep->needed);
  pm_map_release(&sweep->visited);
  pm_map_release(&sweep->offered);
  pm_buffer_release(&sweep->candidates);
  pm_buffer_release(&sweep->report);
  pm_buffer_release(&sweep->removed);
  pm_arena_release(&sweep->arena);
  return pm_within(status, err, "cannot %s '%s'", action, sweep->store->path);
}

typedef struct candidate {
  const char *path;
  bool is_fallback; /* Another place for the file of the candidate before it. */
} candidate;

static paimon_status add_candidate(pm_sweep *sweep, const char *path, bool is_fallback,
                                   paimon_error *err) {
  PM_ALLOCATED(path);
  const candidate added = {path, is_fallback};
  pm_buffer_append(&sweep->candidates, &added, sizeof added);
  return pm_buffer_check(&sweep->candidates, err);
}

paimon_status pm_sweep_offer(pm_sweep *sweep, const char *folder, const char *name,
                             paimon_error *err) {
  return pm_sweep_offer_among(sweep, folder, (pm_names){0}, name, err);
}

paimon_status pm_sweep_offer_among(pm_sweep *sweep, const char *folder, pm_names fallbacks,
                                   const char *name, paimon_error *err) {
  if (strchr(name, '/') != NULL || name[strspn(name, ".")] == 0) {
    sweep->left_outside++;
    return PAIMON_OK;
  }
  const char *path = pm_arena_format(&sweep->arena, "%s/%s", folder, name);
  PM_ALLOCATED(path);
  if (pm_map_get(&sweep->offered, pm_slice_of(path)) != PM_ABSENT) {
    return PAIMON_OK;
  }
  PM_TRY(add_candidate(sweep, path, false, err));
  for (size_t i = 0; i < fallbacks.count; i++) {
    PM_TRY(add_candidate(sweep, pm_arena_format(&sweep->arena, "%s%s", fallbacks.items[i], name),
                         true, err));
  }
  return pm_map_put(&sweep->offered, pm_slice_of(path), 0, err);
}

/* `path` has been found to be confined. */
static paimon_status remove_file(pm_sweep *sweep, const char *path, paimon_error *err) {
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
    pm_buffer_text(&sweep->removed, sweep->files > 0 ? "," : "");
    pm_json_quote(&sweep->removed, pm_slice_of(path + strlen(sweep->store->path) + 1));
  }
  sweep->files++;
  sweep->bytes += (int64_t)info.size;
  return PAIMON_OK;
}

paimon_status pm_sweep_remove(pm_sweep *sweep, const char *path, paimon_error *err) {
  PM_ALLOCATED(path);
  PM_TRY(pm_confined_check(sweep->branch, path, err));
  return remove_file(sweep, path, err);
}

paimon_status pm_sweep_check_folder(pm_sweep *sweep, const char *folder, paimon_error *err) {
  const char *path = pm_arena_format(&sweep->arena, "%s/", folder);
  PM_ALLOCATED(path);
  return pm_confined_check(sweep->branch, path, err);
}

/* NAME.suffix stays as long as NAME does: later versions of the format put sidecars so. */
static bool is_needed(const pm_sweep *sweep, const char *name) {
  for (size_t size = 0;; size++) {
    if ((name[size] == 0 || name[size] == '.') &&
        pm_map_get(&sweep->needed, (pm_slice){(const uint8_t *)name, size}) != PM_ABSENT) {
      return true;
    }
    if (name[size] == 0) {
      return false;
    }
  }
}

/* Removes the file's bucket and partition folders, up to the first that is not empty. */
static void remove_empty_folders(pm_sweep *sweep, const char *path) {
  const pm_fs *fs = sweep->branch->fs;
  char *folder = pm_arena_text(&sweep->arena, path);
  paimon_error ignored;
  while (folder != NULL) {
    *strrchr(folder, '/') = 0;
    if (!pm_confined(sweep->branch, folder)) {
      return;
    }
    const char *name = strrchr(folder, '/') + 1;
    pm_listing listing;
    if ((strncmp(name, "bucket-", 7) != 0 && strchr(name, '=') == NULL) ||
        fs->list(&listing, fs, &sweep->arena, folder, &ignored) != PAIMON_OK || listing.count > 0 ||
        pm_fs_remove_folder(fs, folder, &ignored) != PAIMON_OK) {
      return;
    }
  }
}

paimon_status pm_sweep_remove_candidates(pm_sweep *sweep, paimon_error *err) {
  const pm_options *options = &sweep->store->options;
  const bool tidy = pm_opt_is(options, PM_OPT_SNAPSHOT_CLEAN_EMPTY_DIRECTORIES, "true");
  const size_t count = PM_ITEM_COUNT(sweep->candidates, candidate);
  const candidate *candidates = PM_ITEMS(sweep->candidates, candidate);
  bool settled = false; /* Whether the current file has been removed, or counted as outside. */
  pm_map folders = {0}; /* Each to the last candidate that was removed from it. */
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < count; i++) {
    const char *path = candidates[i].path;
    const char *name = strrchr(path, '/') + 1;
    PM_STEP(pm_upkeep_step(&sweep->how, "removing files", i, count, err));
    settled &= candidates[i].is_fallback;
    if (!settled && !is_needed(sweep, name)) {
      const int64_t files = sweep->files;
      const bool inside = pm_confined(sweep->branch, path);
      PM_STEP(inside ? remove_file(sweep, path, err) : PAIMON_OK);
      sweep->left_outside += !inside;
      settled = !inside || sweep->files > files;
      if (tidy && sweep->files > files && !sweep->how.dry_run) {
        const pm_slice folder = {(const uint8_t *)path, (size_t)(name - path)};
        PM_STEP(pm_map_put(&folders, folder, i, err));
      }
    }
  }
  for (size_t i = 0; folders.count > 0 && i < count; i++) {
    const char *path = candidates[i].path;
    const pm_slice folder = {(const uint8_t *)path, (size_t)(strrchr(path, '/') + 1 - path)};
    if (pm_map_get(&folders, folder) == i) {
      remove_empty_folders(sweep, path);
    }
  }

done:
  pm_map_release(&folders);
  return status;
}

const char *pm_sweep_path(pm_sweep *sweep, const pm_branch *branch, const char *kind,
                          const char *name) {
  return pm_arena_format(&sweep->arena, "%s/%s/%s-%s", branch->path, kind, kind, name);
}

const char *pm_sweep_snapshot_path(pm_sweep *sweep, const pm_branch *branch, int64_t id) {
  return pm_arena_format(&sweep->arena, "%s/snapshot/snapshot-%" PRId64, branch->path, id);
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
