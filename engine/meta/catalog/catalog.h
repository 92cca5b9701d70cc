/* The functions that a kind of catalog provides. registry.c lists the kinds.
 *
 * A table of any catalog has the location <catalog>/<database>.db/<table>, which paimon_table_open
 * and paimon_table_create accept. In a warehouse that is the table's directory. A catalog service
 * treats it as a name, and says where the directory is. */
#pragma once

#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/ddl/draft.h"
#include "paimonlite/paimon_catalog.h"

/* The parts of the location of a table in a catalog service. */
typedef struct pm_table_name {
  const char *catalog;
  const char *database;
  const char *table;
} pm_table_name;

/* Names have been validated before they reach these functions. Results are allocated in `arena`. */
typedef struct pm_catalog_kind {
  const char *name;       /* For messages, as in "a REST catalog". */
  const char *schemes[2]; /* The URL schemes that select this kind. */
  /* True for a server, false for a directory. Only a server needs the last three functions. */
  bool is_service;

  /* Checks the location of a catalog that is being opened. Sets `*path` to point into `location`;
   * the caller trims trailing slashes only after that point, so that a root such as "/" stays. */
  paimon_status (*connect)(const char **path, paimon_context *context, const char *location,
                           paimon_error *err);
  /* Lists the tables of `database`, or the databases if that is NULL, in any order. */
  paimon_status (*list)(pm_names *out, pm_arena *arena, paimon_catalog *catalog,
                        const char *database, paimon_error *err);
  /* Finds out whether the table exists, or the database if `table` is NULL. */
  paimon_status (*exists)(bool *out, pm_arena *arena, paimon_catalog *catalog, const char *database,
                          const char *table, paimon_error *err);
  paimon_status (*create_database)(pm_arena *arena, paimon_catalog *catalog, const char *database,
                                   paimon_error *err);
  /* Drops the table, or the database if `table` is NULL. The caller has seen that it exists. */
  paimon_status (*drop)(pm_arena *arena, paimon_catalog *catalog, const char *database,
                        const char *table, bool cascade, paimon_error *err);

  /* Looks up the table at `location` (see pm_table_name_parse). Gives a context for that table
   * alone, from pm_context_derive, which holds its pm_catalog_table. A failure leaves NULL. */
  paimon_status (*open_table)(paimon_context **out, paimon_context *context, const char *location,
                              paimon_error *err);
  /* Gives the options of a new table: the catalog's defaults, overridden by `given`. */
  paimon_status (*new_table_options)(pm_options *out, pm_arena *arena, paimon_context *context,
                                     const pm_table_name *name, const pm_options *given,
                                     paimon_error *err);
  /* `draft` is a valid first schema. Returns PAIMON_EXISTS if the name is taken. */
  paimon_status (*create_table)(paimon_context *context, const pm_table_name *name,
                                const pm_draft *draft, paimon_error *err);
} pm_catalog_kind;

/* Reference-counted (engine/base/object.h). */
struct paimon_catalog {
  pm_object object;
  const pm_catalog_kind *kind;
  paimon_context *context;
  char location[]; /* It has no trailing slash, unless it is the root directory. */
};

/* The kind of catalog that serves `location`, the URL or path of a catalog or of one of its tables.
 * If no service has the URL's scheme, that is the warehouse (warehouse.c). */
const pm_catalog_kind *pm_catalog_kind_of(const char *location);

/* Splits and validates the location of a table in a catalog service. `out` borrows from it. */
paimon_status pm_table_name_parse(pm_table_name *out, pm_arena *arena, const char *location,
                                  paimon_error *err);
/* Asks a catalog service for the table at `location`. `*out` is a context for that table alone,
 * whose `catalog_table` gives its directory. The caller opens the table in it, and releases it. */
paimon_status pm_catalog_open_table(paimon_context **out, paimon_context *context,
                                    const char *location, paimon_error *err);

/* Fails unless `name` is safe as one component of a path. `what` says what it names. */
paimon_status pm_catalog_check_name(const char *what, const char *name, paimon_error *err);
/* Like pm_catalog_check_name, for a table's name, which must not contain a $ either. */
paimon_status pm_catalog_check_table(const char *name, paimon_error *err);
