/* A file-system catalog: <warehouse>/<database>.db/<table>. */
#include "engine/base/options.h"
#include "engine/meta/context.h"
#include "engine/paimon_catalog.h"

struct paimon_names {
  pm_arena arena;
  pm_names names;
};

static paimon_status list_folders(pm_listing *out, pm_arena *arena, const pm_fs *fs,
                                  const char *path, const char *what, paimon_error *err) {
  pm_path_info info;
  PM_TRY(fs->stat(&info, fs, path, err));
  if (info.kind != PM_PATH_DIRECTORY) {
    return pm_fail(err, PAIMON_NOT_FOUND, "there is no %s at '%s'", what, path);
  }
  return fs->list(out, fs, arena, path, err);
}

/* A table that cannot be examined is listed, so that opening it can say why. */
static paimon_status is_table(bool *out, pm_arena *arena, const pm_fs *fs, const char *database,
                              const char *name, paimon_error *err) {
  const char *schemas = pm_arena_format(arena, "%s/%s/schema", database, name);
  PM_ALLOCATED(schemas);
  pm_path_info info;
  *out = fs->stat(&info, fs, schemas, err) != PAIMON_OK || info.kind == PM_PATH_DIRECTORY;
  return PAIMON_OK;
}

static paimon_status list(paimon_names *found, paimon_context *context, const char *warehouse,
                          const char *database, paimon_error *err) {
  pm_arena *arena = &found->arena;
  const pm_fs *fs;
  const char *path;
  pm_listing listing;
  PM_TRY(pm_fs_resolve(&fs, &path, context->storage, warehouse, err));
  if (database != NULL) {
    PM_ALLOCATED(path = pm_arena_format(arena, "%s/%s.db", path, database));
  }
  PM_TRY(list_folders(&listing, arena, fs, path, database != NULL ? "database" : "warehouse", err));
  PM_ALLOCATED(found->names.items = PM_NEW(arena, const char *, listing.count));
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    const size_t size = strlen(name);
    bool wanted = listing.entries[i].is_directory;
    if (wanted && database != NULL) {
      PM_TRY(is_table(&wanted, arena, fs, path, name, err));
    } else if (wanted && (wanted = size > 3 && strcmp(name + size - 3, ".db") == 0)) {
      PM_ALLOCATED(name = pm_arena_copy(arena, name, size - 3));
    }
    found->names.items[found->names.count] = name;
    found->names.count += wanted;
  }
  return PAIMON_OK;
}

paimon_status paimon_catalog_list(paimon_names **out, paimon_context *context,
                                  const char *warehouse, const char *database, paimon_error *err) {
  PM_ALLOCATED(*out = calloc(1, sizeof **out));
  const paimon_status status = list(*out, context, warehouse, database, err);
  if (status != PAIMON_OK) {
    paimon_names_free(*out);
    *out = NULL;
  }
  return status;
}

size_t paimon_names_count(const paimon_names *names) {
  return names->names.count;
}

const char *paimon_names_at(const paimon_names *names, size_t index) {
  return names->names.items[index];
}

void paimon_names_free(paimon_names *names) {
  if (names != NULL) {
    pm_arena_release(&names->arena);
    free(names);
  }
}
