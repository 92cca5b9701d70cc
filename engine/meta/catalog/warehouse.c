/* The warehouse, or file-system catalog, whose tables are the directories
 * <warehouse>/<database>.db/<table>. */
#include "engine/base/limits.h"
#include "engine/meta/catalog/catalog.h"
#include "engine/meta/history/branch.h"
#include "engine/meta/paths/confine.h"

/* Object stores have no empty directories, so an empty file of this name keeps a database there. */
#define MARKER ".database"

typedef struct folder {
  const pm_fs *fs;
  const char *path;
} folder;

/* Finds the directory of the table, of the database if `table` is NULL, or of the warehouse if
 * `database` is NULL too. */
static paimon_status locate(folder *out, pm_arena *arena, const paimon_catalog *catalog,
                            const char *database, const char *table, paimon_error *err) {
  PM_TRY(pm_fs_resolve(&out->fs, &out->path, catalog->context->storage, catalog->location, err));
  if (database != NULL) {
    PM_ALLOCATED(out->path = pm_arena_format(arena, "%s/%s.db%s%s", out->path, database,
                                             table != NULL ? "/" : "", table != NULL ? table : ""));
  }
  return PAIMON_OK;
}

static paimon_status exists(bool *out, pm_arena *arena, paimon_catalog *catalog,
                            const char *database, const char *table, paimon_error *err) {
  folder at;
  PM_TRY(locate(&at, arena, catalog, database, table, err));
  if (table == NULL) {
    pm_path_info info;
    PM_TRY(at.fs->stat(&info, at.fs, at.path, err));
    *out = info.kind == PM_PATH_DIRECTORY;
    return PAIMON_OK;
  }
  pm_branch branch;
  pm_ids schemas;
  PM_TRY(pm_branch_init(&branch, arena, at.fs, catalog->context, at.path, NULL, err));
  PM_TRY(pm_branch_ids(&schemas, arena, &branch, "schema", err));
  *out = schemas.count > 0;
  return PAIMON_OK;
}

static paimon_status list(pm_names *out, pm_arena *arena, paimon_catalog *catalog,
                          const char *database, paimon_error *err) {
  folder at;
  pm_listing listing;
  PM_TRY(locate(&at, arena, catalog, database, NULL, err));
  PM_TRY(at.fs->list(&listing, at.fs, arena, at.path, err));
  bool present = listing.count > 0;
  if (!present) {
    PM_TRY(exists(&present, arena, catalog, database, NULL, err));
  }
  if (!present) {
    return pm_fail(err, PAIMON_NOT_FOUND, "there is no %s at '%s'",
                   database != NULL ? "database" : "warehouse", at.path);
  }
  *out = (pm_names){PM_NEW(arena, const char *, listing.count), 0};
  PM_ALLOCATED(out->items);
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    const size_t size = strlen(name);
    bool wanted = listing.entries[i].is_directory;
    if (wanted && database != NULL) {
      /* A table that cannot be examined is listed anyway, so that opening it reports the cause. */
      wanted = exists(&present, arena, catalog, database, name, err) != PAIMON_OK || present;
    } else if (wanted) {
      wanted = size > 3 && strcmp(name + size - 3, ".db") == 0;
      if (wanted) {
        PM_ALLOCATED(name = pm_arena_copy(arena, name, size - 3));
      }
    }
    if (wanted) {
      out->items[out->count++] = name;
    }
  }
  return PAIMON_OK;
}

static paimon_status create_database(pm_arena *arena, paimon_catalog *catalog, const char *database,
                                     paimon_error *err) {
  folder marker;
  PM_TRY(locate(&marker, arena, catalog, database, MARKER, err));
  PM_TRY(marker.fs->replace(marker.fs, marker.path, pm_slice_of(""), true, err));
  return marker.fs == &pm_local_fs ? marker.fs->remove(marker.fs, marker.path, err) : PAIMON_OK;
}

static bool may_be_link(folder at) {
  return at.fs == &pm_local_fs && pm_may_be_link(at.path);
}

/* Removes a directory with all that it holds. schema/ is removed last, so that the table still
 * exists after a drop that failed half-way, and the drop can be repeated. Meanwhile reads fail
 * instead of seeing an empty table, because manifest/ is removed before snapshot/. */
static paimon_status remove_tree(folder at, int depth, paimon_error *err) {
  if (depth > PM_MAX_DEPTH) {
    return pm_fail(err, PAIMON_IO, "'%s' is nested too deeply to be removed", at.path);
  }
  pm_arena arena = {0};
  pm_listing listing = {0};
  paimon_status status =
      may_be_link(at) ? PAIMON_OK : at.fs->list(&listing, at.fs, &arena, at.path, err);
  /* This goes through the entries twice: first for all but schema/, and then for schema/. */
  for (size_t i = 0; status == PAIMON_OK && i < 2 * listing.count; i++) {
    const pm_directory_entry *entry = &listing.entries[i % listing.count];
    if ((strcmp(entry->name, "schema") == 0) != (i >= listing.count)) {
      continue;
    }
    const folder below = {at.fs, pm_arena_format(&arena, "%s/%s", at.path, entry->name)};
    status = below.path == NULL    ? pm_no_memory(err)
             : entry->is_directory ? remove_tree(below, depth + 1, err)
                                   : at.fs->remove(at.fs, below.path, err);
  }
  pm_arena_release(&arena);
  return status == PAIMON_OK ? pm_fs_remove_folder(at.fs, at.path, err) : status;
}

/* Removes an empty database. Only hidden files are deleted, so a table that is created meanwhile
 * survives. */
static paimon_status remove_empty(folder database, pm_arena *arena, paimon_error *err) {
  pm_listing listing;
  PM_TRY(database.fs->list(&listing, database.fs, arena, database.path, err));
  for (size_t i = 0; i < listing.count; i++) {
    if (listing.entries[i].is_directory || listing.entries[i].name[0] != '.') {
      return pm_invalid(err, "the database '%s' is not empty: it holds '%s'", database.path,
                        listing.entries[i].name);
    }
  }
  for (size_t i = 0; i < listing.count; i++) {
    const char *path = pm_arena_format(arena, "%s/%s", database.path, listing.entries[i].name);
    PM_ALLOCATED(path);
    if (!may_be_link(database)) {
      PM_TRY(database.fs->remove(database.fs, path, err));
    }
  }
  return pm_fs_remove_folder(database.fs, database.path, err);
}

static paimon_status drop(pm_arena *arena, paimon_catalog *catalog, const char *database,
                          const char *table, bool cascade, paimon_error *err) {
  folder at;
  PM_TRY(locate(&at, arena, catalog, database, table, err));
  if (table == NULL && !cascade) {
    return remove_empty(at, arena, err);
  }
  if (table != NULL && at.fs != &pm_local_fs) {
    /* In an object store, write MARKER, or the database would vanish with its last table. */
    PM_TRY(create_database(arena, catalog, database, err));
  }
  return remove_tree(at, 0, err);
}

static paimon_status check_location(const char **path, paimon_context *context,
                                    const char *location, paimon_error *err) {
  const pm_fs *fs;
  return pm_fs_resolve(&fs, path, context->storage, location, err);
}

const pm_catalog_kind pm_warehouse_catalog = {
    .name = "file-system",
    .connect = check_location,
    .list = list,
    .exists = exists,
    .create_database = create_database,
    .drop = drop,
};
