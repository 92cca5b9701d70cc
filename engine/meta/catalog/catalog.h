/* What each kind of catalog provides. Every table of a catalog has a location of the form
 * <catalog>/<database>.db/<table>, which paimon_table_open and paimon_table_create take. */
#pragma once

#include "engine/base/options/options.h"
#include "engine/meta/context.h"
#include "paimonlite/paimon_catalog.h"

/* The names given have been checked. `arena` lasts as long as the results are used. */
typedef struct pm_catalog_kind {
  /* The tables of `database`, or the databases if that is NULL, in any order. */
  paimon_status (*list)(pm_names *out, pm_arena *arena, paimon_catalog *catalog,
                        const char *database, paimon_error *err);
  /* Whether there is such a table, or such a database if `table` is NULL. */
  paimon_status (*exists)(bool *out, pm_arena *arena, paimon_catalog *catalog, const char *database,
                          const char *table, paimon_error *err);
  paimon_status (*create_database)(pm_arena *arena, paimon_catalog *catalog, const char *database,
                                   paimon_error *err);
  /* Drops a table, or a database if `table` is NULL. It was there a moment ago. */
  paimon_status (*drop)(pm_arena *arena, paimon_catalog *catalog, const char *database,
                        const char *table, bool cascade, paimon_error *err);
} pm_catalog_kind;

/* Shared (engine/base/object.h). */
struct paimon_catalog {
  pm_object object;
  const pm_catalog_kind *kind;
  paimon_context *context;
  char location[]; /* With no slash at its end, unless it is the root. */
};

extern const pm_catalog_kind pm_warehouse_catalog;
extern const pm_catalog_kind pm_rest_catalog;

/* Fails unless `name`, of a `what`, is safe as one step of a path. */
paimon_status pm_catalog_check_name(const char *what, const char *name, paimon_error *err);
/* The same for a table, whose name has no $ either. */
paimon_status pm_catalog_check_table(const char *name, paimon_error *err);
