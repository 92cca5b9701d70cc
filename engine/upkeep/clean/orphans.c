/* Deletes orphans: files in the table's directory that no snapshot, tag or branch refers to. */
#include <inttypes.h>

#include "engine/meta/paths/python_folders.h"
#include "engine/scan/live.h"
#include "engine/upkeep/clean/references.h"
#include "engine/write/commit/owner_rules.h"

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* Spares *.managed.blob files. Only data files name them, so manifests cannot show them unused. */
static bool is_not_blob_pack(const char *name) {
  return strstr(name, ".managed.blob") == NULL;
}

static bool is_temporary(const char *name) {
  const char *dot = strrchr(name, '.');
  return name[0] == '.' && strcmp(dot, ".tmp") == 0;
}

static paimon_status add_files(pm_sweep *sweep, const char *parent, const char *name,
                               bool (*wanted)(const char *name), paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  const char *folder = pm_arena_format(&sweep->arena, "%s/%s", parent, name);
  PM_ALLOCATED(folder);
  pm_listing listing;
  PM_TRY(fs->list(&listing, fs, &sweep->arena, folder, err));
  for (size_t i = 0; i < listing.count; i++) {
    const pm_directory_entry *entry = &listing.entries[i];
    if (!entry->is_directory && wanted(entry->name)) {
      PM_TRY(pm_add_candidate(sweep, folder, entry->name, err));
    }
  }
  return PAIMON_OK;
}

/* Adds the files of all bucket folders that lie under `depth` levels of partition folders. */
static paimon_status add_buckets(pm_sweep *sweep, const char *folder, size_t depth,
                                 paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  pm_listing listing;
  PM_ALLOCATED(folder);
  PM_TRY(fs->list(&listing, fs, &sweep->arena, folder, err));
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    if (!listing.entries[i].is_directory) {
      continue;
    }
    PM_TRY(pm_upkeep_step(&sweep->how, "listing files", i, listing.count, err));
    if (depth == 0 && starts_with(name, "bucket-")) {
      PM_TRY(add_files(sweep, folder, name, is_not_blob_pack, err));
    } else if (depth > 0 && strchr(name, '=') != NULL) {
      PM_TRY(add_buckets(sweep, pm_arena_format(&sweep->arena, "%s/%s", folder, name), depth - 1,
                         err));
    }
  }
  return PAIMON_OK;
}

/* Adds the files in pypaimon's folders for the entry's partition, if that is not yet `seen`. */
static paimon_status add_python_partition(pm_sweep *sweep, const pm_entry *entry, pm_map *seen,
                                          paimon_error *err) {
  /* Skip values with no slash. Their folders are at the usual depth, where add_buckets looked. */
  if (entry->partition.size == 0 ||
      memchr(entry->partition.data, '/', entry->partition.size) == NULL ||
      pm_map_get(seen, entry->partition) != PM_ABSENT) {
    return PAIMON_OK;
  }
  pm_names folders;
  PM_TRY(pm_python_folders(&folders, &sweep->arena, sweep->store, entry->partition, 0, err));
  for (size_t i = 0; i < folders.count; i++) {
    const int size = (int)(strlen(folders.items[i]) - strlen("/bucket-0/"));
    PM_TRY(
        add_buckets(sweep, pm_arena_format(&sweep->arena, "%.*s", size, folders.items[i]), 0, err));
  }
  return pm_map_put(seen, entry->partition, 0, err);
}

/* pypaimon does not escape a slash in a partition value, so such a partition's folder lies deeper
 * than usual. Other deep folders may not be the table's, so we search only those of partitions that
 * the snapshot has files in. */
static paimon_status add_python_partitions(pm_sweep *sweep, paimon_error *err) {
  const pm_store *store = sweep->store;
  pm_live live = {0};
  pm_map seen = {0};
  paimon_status status = store->schema->partition.count == 0
                             ? PAIMON_OK
                             : pm_live_add_snapshot(&live, store, store->snapshot, NULL, err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_live_count(&live); i++) {
    status = add_python_partition(sweep, PM_ITEMS(live.files, pm_live_file)[i].entry, &seen, err);
  }
  pm_map_release(&seen);
  pm_live_release(&live);
  return status;
}

/* Fails if the newest snapshots are lost or not copied yet. Their files would look like orphans. */
static paimon_status check_latest_is_there(pm_sweep *sweep, const pm_branch *branch,
                                           paimon_error *err) {
  int64_t hinted;
  pm_snapshot *latest;
  PM_TRY(pm_branch_check_in_step(branch, err));
  PM_TRY(pm_sweep_read_hint(&hinted, sweep, branch, "LATEST", err));
  PM_TRY(pm_branch_latest_snapshot(&latest, branch, err));
  const bool there = hinted <= (latest == NULL ? 0 : latest->id);
  pm_release(latest);
  return there
             ? PAIMON_OK
             : pm_corrupt(err, "'%s/snapshot/LATEST' names snapshot %" PRId64 ", which is missing",
                          branch->path, hinted);
}

/* Adds each branch's leftover temporary files, and lowers `sweep->before` to spare files that
 * running streaming jobs have yet to commit. Fails if a branch has no schema: it is then still
 * being created, and we cannot know which files it needs. */
static paimon_status add_temporary_files(pm_sweep *sweep, paimon_error *err) {
  pm_branch *branches;
  size_t count;
  PM_TRY(pm_all_branches(&branches, &count, sweep, err));
  for (size_t i = 0; i < count; i++) {
    pm_schema *schema;
    PM_TRY(pm_branch_latest_schema(&schema, &branches[i], err));
    pm_release(schema);
    PM_TRY(check_latest_is_there(sweep, &branches[i], err));
    PM_TRY(pm_owners_spare_pending_files(&sweep->before, &branches[i], err));
    PM_TRY(add_files(sweep, branches[i].path, "snapshot", is_temporary, err));
    PM_TRY(add_files(sweep, branches[i].path, "expired", is_temporary, err));
  }
  return PAIMON_OK;
}

static paimon_status remove_orphans(pm_sweep *sweep, const char *age, paimon_error *err) {
  static const char *const folders[] = {"manifest", "index", "statistics"};
  const pm_store *store = sweep->store;
  const paimon_option given = {"age", age != NULL ? age : "1 d"};
  int64_t millis = 0;
  PM_TRY(pm_option_millis(&millis, &(pm_options){&given, 1}, "age", err));
  PM_TRY(pm_options_allow(&store->options, PM_REMOVING_ORPHANS, err));
  /* Younger files may belong to a commit in progress. We ask for a file's age only once it is found
   * to be unneeded, because that costs a request on an object store. */
  sweep->before = pm_now_millis() - millis;
  /* List files before reading snapshots, so that a file committed meanwhile is seen to be
   * needed. */
  PM_TRY(add_temporary_files(sweep, err));
  for (size_t i = 0; i < PM_COUNT(folders); i++) {
    PM_TRY(add_files(sweep, store->path, folders[i], is_not_blob_pack, err));
  }
  const char *data = pm_opt_given(&store->options, PM_OPT_DATA_FILE_PATH_DIRECTORY);
  PM_TRY(add_buckets(
      sweep,
      data == NULL ? store->path : pm_arena_format(&sweep->arena, "%s/%s", store->path, data),
      store->schema->partition.count, err));
  PM_TRY(add_python_partitions(sweep, err));
  PM_TRY(pm_keep_referenced(sweep, (pm_keep_scope){.whole_manifests = true}, err));
  return pm_remove_candidates(sweep, err);
}

paimon_status paimon_table_remove_orphans(paimon_text *report, const paimon_table *table,
                                          const char *age, const paimon_upkeep *how,
                                          paimon_error *err) {
  pm_sweep sweep;
  PM_TRY(pm_sweep_begin(&sweep, "remove orphans of", table, how, err));
  return pm_sweep_end(report, &sweep, remove_orphans(&sweep, age, err), err);
}
