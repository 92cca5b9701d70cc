#include "engine/upkeep/clean/candidates.h"

#include "engine/meta/paths/confine.h"
#include "engine/upkeep/clean/known_tags.h"

typedef struct candidate {
  const char *path;
  bool is_fallback; /* Whether it is another path for the file of the previous candidate. */
} candidate;

static paimon_status append(pm_sweep *sweep, const char *path, bool is_fallback,
                            paimon_error *err) {
  PM_ALLOCATED(path);
  const candidate added = {path, is_fallback};
  return pm_buffer_push(&sweep->candidates, &added, sizeof added, err);
}

paimon_status pm_add_candidate_with_fallbacks(pm_sweep *sweep, const char *folder,
                                              pm_names fallbacks, const char *name,
                                              paimon_error *err) {
  if (strchr(name, '/') != NULL || name[strspn(name, ".")] == 0) {
    sweep->left_outside++;
    return PAIMON_OK;
  }
  const char *path = pm_arena_format(&sweep->arena, "%s/%s", folder, name);
  PM_ALLOCATED(path);
  if (pm_map_get(&sweep->candidate_paths, pm_slice_of(path)) != PM_ABSENT) {
    return PAIMON_OK;
  }
  PM_TRY(append(sweep, path, false, err));
  for (size_t i = 0; i < fallbacks.count; i++) {
    PM_TRY(
        append(sweep, pm_arena_format(&sweep->arena, "%s%s", fallbacks.items[i], name), true, err));
  }
  return pm_map_put(&sweep->candidate_paths, pm_slice_of(path), 0, err);
}

static bool is_marked(const pm_sweep *sweep, pm_slice name) {
  return pm_map_get(&sweep->needed, name) != PM_ABSENT ||
         (sweep->known_tags != NULL && pm_map_get(&sweep->known_tags->needed, name) != PM_ABSENT);
}

/* Whether `name`, or a part of it before a dot, is marked as needed. Newer Paimon versions keep
 * extra files named NAME.suffix beside the file NAME, and those must stay as long as it does. */
static bool is_needed(const pm_sweep *sweep, const char *name) {
  for (size_t size = 0;; size++) {
    if ((name[size] == 0 || name[size] == '.') &&
        is_marked(sweep, (pm_slice){(const uint8_t *)name, size})) {
      return true;
    }
    if (name[size] == 0) {
      return false;
    }
  }
}

/* Deletes the bucket and partition folders above a file, up to the first that is not empty. */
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

paimon_status pm_remove_candidates(pm_sweep *sweep, paimon_error *err) {
  const pm_options *options = &sweep->store->options;
  const bool tidy = pm_opt_is(options, PM_OPT_SNAPSHOT_CLEAN_EMPTY_DIRECTORIES, "true");
  const size_t count = PM_ITEM_COUNT(sweep->candidates, candidate);
  const candidate *candidates = PM_ITEMS(sweep->candidates, candidate);
  bool settled = false; /* Whether the file is dealt with, so its fallback paths can be skipped. */
  pm_map folders = {0}; /* From each folder to the last candidate that was deleted from it. */
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < count; i++) {
    const char *path = candidates[i].path;
    const char *name = strrchr(path, '/') + 1;
    PM_STEP(pm_upkeep_step(&sweep->how, "removing files", i, count, err));
    settled = settled && candidates[i].is_fallback;
    if (settled || is_needed(sweep, name)) {
      continue;
    }
    if (!pm_confined(sweep->branch, path)) {
      sweep->left_outside++;
      settled = true;
      continue;
    }
    const int64_t files = sweep->files;
    PM_STEP(pm_sweep_remove_confined(sweep, path, err));
    settled = sweep->files > files;
    if (tidy && settled && !sweep->how.dry_run) {
      const pm_slice folder = {(const uint8_t *)path, (size_t)(name - path)};
      PM_STEP(pm_map_put(&folders, folder, i, err));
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
