/* The file system of a table in a REST catalog. It passes calls on to the storage, but refuses to
 * write snapshots and schemas, so that code which forgets to go through the server fails safely. */
#include "engine/meta/catalog/rest/rest_table.h"

static bool skip(const char **text, const char *prefix) {
  const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
  *text += found ? strlen(prefix) : 0;
  return found;
}

/* Fails if only the server may change `path`. A snapshot's file may be removed, though not written,
 * because clients expire snapshots themselves. */
static paimon_status check(const pm_fs *fs, const char *path, bool removes, paimon_error *err) {
  const pm_rest_table *table = (const void *)((const char *)fs - offsetof(pm_rest_table, guard));
  const char *rest = path;
  if (!skip(&rest, table->base.path) || !skip(&rest, "/")) {
    return PAIMON_OK;
  }
  const bool in_branch = skip(&rest, "branch/branch-");
  if (in_branch) {
    rest += strcspn(rest, "/");
    skip(&rest, "/");
  }
  const bool is_schema = skip(&rest, "schema/schema-");
  const bool is_snapshot = skip(&rest, "snapshot/snapshot-") || skip(&rest, "snapshot/LATEST");
  const bool refused =
      table->external ? is_schema && !in_branch : is_schema || (is_snapshot && !removes);
  return refused ? pm_unsupported(err, "only the catalog of '%s' may change '%s'",
                                  table->base.location, path)
                 : PAIMON_OK;
}

static paimon_status guard_open(pm_file **out, const pm_fs *fs, const char *path,
                                paimon_error *err) {
  return fs->wrapped->open(out, fs->wrapped, path, err);
}

static paimon_status guard_list(pm_listing *out, const pm_fs *fs, pm_arena *arena, const char *path,
                                paimon_error *err) {
  return fs->wrapped->list(out, fs->wrapped, arena, path, err);
}

static paimon_status guard_stat(pm_path_info *out, const pm_fs *fs, const char *path,
                                paimon_error *err) {
  return fs->wrapped->stat(out, fs->wrapped, path, err);
}

static paimon_status guard_open_known(pm_file **out, const pm_fs *fs, const char *path,
                                      uint64_t size, const char *version, paimon_error *err) {
  return fs->wrapped->open_known(out, fs->wrapped, path, size, version, err);
}

static paimon_status guard_create(pm_output **out, const pm_fs *fs, const char *path,
                                  paimon_error *err) {
  *out = NULL;
  PM_TRY(check(fs, path, false, err));
  return fs->wrapped->create(out, fs->wrapped, path, err);
}

static paimon_status guard_publish(bool *uncertain, const pm_fs *fs, const char *path,
                                   pm_slice bytes, paimon_error *err) {
  *uncertain = false;
  PM_TRY(check(fs, path, false, err));
  return fs->wrapped->publish(uncertain, fs->wrapped, path, bytes, err);
}

static paimon_status guard_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                                   paimon_error *err) {
  PM_TRY(check(fs, path, false, err));
  return fs->wrapped->replace(fs->wrapped, path, bytes, durable, err);
}

static paimon_status guard_remove(const pm_fs *fs, const char *path, paimon_error *err) {
  PM_TRY(check(fs, path, true, err));
  return fs->wrapped->remove(fs->wrapped, path, err);
}

static paimon_status guard_remove_folder(const pm_fs *fs, const char *path, paimon_error *err) {
  return pm_fs_remove_folder(fs->wrapped, path, err);
}

/* `list_prefix` is left NULL. With it, branch_listing.c would take the latest snapshot from a
 * listing of the files instead of asking the server. */
void pm_rest_table_guard(pm_rest_table *table, const pm_fs *storage) {
  table->base.fs = &table->guard;
  table->guard = (pm_fs){.remote = storage->remote,
                         .wrapped = storage,
                         .open = guard_open,
                         .list = guard_list,
                         .stat = guard_stat,
                         .open_known = storage->open_known != NULL ? guard_open_known : NULL,
                         .create = guard_create,
                         .publish = guard_publish,
                         .replace = guard_replace,
                         .remove = guard_remove,
                         .remove_folder = guard_remove_folder};
}
