/* The public catalog API. It validates names and flags, and then calls the pm_catalog_kind. */
#include "engine/meta/catalog/catalog.h"

#include "paimonlite/sys/definition.h"

struct paimon_names {
  pm_arena arena;
  pm_names names;
};

size_t paimon_names_count(const paimon_names *names) {
  return names->names.count;
}

const char *paimon_names_at(const paimon_names *names, size_t index) {
  return index < names->names.count ? names->names.items[index] : NULL;
}

void paimon_names_free(paimon_names *names) {
  if (names != NULL) {
    pm_arena_release(&names->arena);
    free(names);
  }
}

static void catalog_clear(void *self) {
  pm_release(((paimon_catalog *)self)->context);
}

paimon_status paimon_catalog_open(paimon_catalog **out, paimon_context *context,
                                  const char *location, paimon_error *err) {
  *out = NULL;
  const pm_catalog_kind *kind = pm_catalog_kind_of(location);
  const char *path;
  PM_TRY(kind->connect(&path, context, location, err));
  if (path[0] == 0) {
    return pm_invalid(err, "the location of the catalog is empty");
  }
  size_t size = strlen(location);
  while (location + size - 1 > path && location[size - 1] == '/') {
    size--;
  }
  paimon_catalog *catalog = pm_object_new(sizeof *catalog + size + 1, catalog_clear);
  PM_ALLOCATED(catalog);
  catalog->kind = kind;
  catalog->context = pm_retain(context);
  memcpy(catalog->location, location, size);
  *out = catalog;
  return PAIMON_OK;
}

bool paimon_is_catalog_url(const char *location) {
  return pm_catalog_kind_of(location)->is_service;
}

void paimon_catalog_free(paimon_catalog *catalog) {
  pm_release(catalog);
}

/* ---- Names ---- */

/* Checks the arguments of a call that creates or drops a database, or a table in it. */
static paimon_status check_change(const char *database, uint32_t flags, uint32_t allowed,
                                  paimon_error *err) {
  if ((flags & ~allowed) != 0) {
    return pm_invalid(err, "the flags %#x do not apply here", flags & ~allowed);
  }
  PM_TRY(pm_catalog_check_name("database", database, err));
  if (strcmp(database, "sys") == 0) {
    return pm_invalid(err, "'sys' is Paimon's system database, and cannot be changed");
  }
  return PAIMON_OK;
}

static const char *table_location(pm_arena *arena, const paimon_catalog *catalog,
                                  const char *database, const char *table) {
  return pm_arena_format(arena, "%s/%s.db/%s", catalog->location, database, table);
}

/* Fails with PAIMON_NOT_FOUND unless the table exists, or the database if `table` is NULL. */
static paimon_status require(pm_arena *arena, paimon_catalog *catalog, const char *database,
                             const char *table, paimon_error *err) {
  bool exists;
  PM_TRY(catalog->kind->exists(&exists, arena, catalog, database, table, err));
  if (exists) {
    return PAIMON_OK;
  }
  return table == NULL ? pm_fail(err, PAIMON_NOT_FOUND, "there is no database '%s' in '%s'",
                                 database, catalog->location)
                       : pm_fail(err, PAIMON_NOT_FOUND, "there is no table '%s.%s' in '%s'",
                                 database, table, catalog->location);
}

/* Releases the call's arena and returns `status`. If `flag`, such as PAIMON_IF_EXISTS, is not 0,
 * the failure `tolerated` counts as success. */
static paimon_status finish_call(paimon_status status, pm_arena *arena, uint32_t flag,
                                 paimon_status tolerated) {
  pm_arena_release(arena);
  return flag != 0 && status == tolerated ? PAIMON_OK : status;
}

/* ---- Listing ---- */

static int by_text(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorts the names. Removes duplicates, and names that pm_catalog_check_name refuses. */
static void sort_names(pm_names *names) {
  qsort(names->items, names->count, sizeof *names->items, by_text);
  size_t kept = 0;
  for (size_t i = 0; i < names->count; i++) {
    paimon_error ignored;
    if (pm_catalog_check_name("table", names->items[i], &ignored) == PAIMON_OK &&
        (kept == 0 || strcmp(names->items[kept - 1], names->items[i]) != 0)) {
      names->items[kept++] = names->items[i];
    }
  }
  names->count = kept;
}

static paimon_status list(paimon_names **out, paimon_catalog *catalog, const char *database,
                          paimon_error *err) {
  paimon_names *found = *out = calloc(1, sizeof *found);
  PM_ALLOCATED(found);
  const paimon_status status =
      catalog->kind->list(&found->names, &found->arena, catalog, database, err);
  if (status != PAIMON_OK) {
    paimon_names_free(found);
    *out = NULL;
  } else if (found->names.count > 0) {
    sort_names(&found->names);
  }
  return status;
}

paimon_status paimon_catalog_list_databases(paimon_names **out, paimon_catalog *catalog,
                                            paimon_error *err) {
  return list(out, catalog, NULL, err);
}

paimon_status paimon_catalog_list_tables(paimon_names **out, paimon_catalog *catalog,
                                         const char *database, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_catalog_check_name("database", database, err));
  return list(out, catalog, database, err);
}

/* ---- Databases ---- */

paimon_status paimon_catalog_get_database(paimon_catalog *catalog, const char *database,
                                          paimon_error *err) {
  pm_arena arena = {0};
  PM_TRY(pm_catalog_check_name("database", database, err));
  return finish_call(require(&arena, catalog, database, NULL, err), &arena, 0, PAIMON_OK);
}

paimon_status paimon_catalog_create_database(paimon_catalog *catalog, const char *database,
                                             uint32_t flags, paimon_error *err) {
  pm_arena arena = {0};
  PM_TRY(check_change(database, flags, PAIMON_IF_NOT_EXISTS, err));
  paimon_status status = require(&arena, catalog, database, NULL, err);
  if (status == PAIMON_OK) {
    status = pm_fail(err, PAIMON_EXISTS, "there is a database '%s' in '%s' already", database,
                     catalog->location);
  } else if (status == PAIMON_NOT_FOUND) {
    status = catalog->kind->create_database(&arena, catalog, database, err);
  }
  return finish_call(status, &arena, flags, PAIMON_EXISTS);
}

static paimon_status drop(paimon_catalog *catalog, const char *database, const char *table,
                          uint32_t flags, paimon_error *err) {
  pm_arena arena = {0};
  paimon_status status = require(&arena, catalog, database, table, err);
  if (status == PAIMON_OK) {
    status =
        catalog->kind->drop(&arena, catalog, database, table, (flags & PAIMON_CASCADE) != 0, err);
  }
  return finish_call(status, &arena, flags & PAIMON_IF_EXISTS, PAIMON_NOT_FOUND);
}

paimon_status paimon_catalog_drop_database(paimon_catalog *catalog, const char *database,
                                           uint32_t flags, paimon_error *err) {
  PM_TRY(check_change(database, flags, PAIMON_IF_EXISTS | PAIMON_CASCADE, err));
  return drop(catalog, database, NULL, flags, err);
}

/* ---- Tables ---- */

paimon_status paimon_catalog_create_table(paimon_catalog *catalog, const char *database,
                                          const char *table, const char *definition,
                                          const paimon_option *options, size_t option_count,
                                          uint32_t flags, paimon_error *err) {
  PM_TRY(pm_catalog_check_table(table, err));
  PM_TRY(check_change(database, flags, PAIMON_IF_NOT_EXISTS, err));
  pm_arena arena = {0};
  const char *location = table_location(&arena, catalog, database, table);
  PM_ALLOCATED(location);
  paimon_status status;
  PM_STEP(require(&arena, catalog, database, NULL, err));
  status = paimon_table_create(catalog->context, location, definition, options, option_count, err);

done:
  return finish_call(status, &arena, flags, PAIMON_EXISTS);
}

paimon_status paimon_catalog_get_table(paimon_table **out, paimon_catalog *catalog,
                                       const char *database, const char *table,
                                       const paimon_option *options, size_t option_count,
                                       paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_catalog_check_name("database", database, err));
  PM_TRY(pm_catalog_check_name("table", table, err));
  pm_arena arena = {0};
  const char *location = table_location(&arena, catalog, database, table);
  const char *base = pm_arena_copy(&arena, table, strcspn(table, "$"));
  paimon_status status;
  if (location == NULL || base == NULL) {
    PM_STEP(pm_no_memory(err));
  }
  PM_STEP(pm_catalog_check_name("table", base, err));
  /* Check that it is a table: paimon_table_open would also open a mere folder of data files. */
  if (!catalog->kind->is_service) {
    PM_STEP(require(&arena, catalog, database, base, err));
  }
  status = paimon_table_open(out, catalog->context, location, options, option_count, err);

done:
  return finish_call(status, &arena, 0, PAIMON_OK);
}

paimon_status paimon_catalog_drop_table(paimon_catalog *catalog, const char *database,
                                        const char *table, uint32_t flags, paimon_error *err) {
  PM_TRY(pm_catalog_check_table(table, err));
  PM_TRY(check_change(database, flags, PAIMON_IF_EXISTS, err));
  return drop(catalog, database, table, flags, err);
}
