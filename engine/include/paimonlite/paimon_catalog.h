/* Listing, creating, opening and dropping the databases and tables of a catalog. */
#ifndef PAIMONLITE_PAIMON_CATALOG_H
#define PAIMONLITE_PAIMON_CATALOG_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct paimon_catalog paimon_catalog;

/* Whether `location` is the URL of a catalog service or of a table in one, and not a directory. */
PAIMON_API bool paimon_is_catalog_url(const char *location);

/* Opens a catalog. `location` is the path or URL of a warehouse, which need not exist yet, or the
 * http(s) URL of a REST catalog; see docs/catalogs.md. */
PAIMON_API paimon_status paimon_catalog_open(paimon_catalog **out, paimon_context *context,
                                             const char *location, paimon_error *err);
PAIMON_API void paimon_catalog_free(paimon_catalog *catalog);

/* A sorted list of the names of databases or tables. */
typedef struct paimon_names paimon_names;

PAIMON_API size_t paimon_names_count(const paimon_names *names);
/* Returns NULL if `index` is past the last name. */
PAIMON_API const char *paimon_names_at(const paimon_names *names, size_t index);
PAIMON_API void paimon_names_free(paimon_names *names);

/* The functions below fail with PAIMON_NOT_FOUND if a database or table is missing, and with
 * PAIMON_EXISTS if the one to be created exists. They fail with PAIMON_INVALID for a name that is
 * blank, "." or "..", or that holds a slash, a backslash or a control character. */

typedef enum paimon_catalog_flag {
  PAIMON_IF_NOT_EXISTS = 1, /* If it exists, succeed and change nothing. */
  PAIMON_IF_EXISTS = 2,     /* If it is missing, succeed and change nothing. */
  PAIMON_CASCADE = 4,       /* Drop a database with everything in it. */
} paimon_catalog_flag;

PAIMON_API paimon_status paimon_catalog_list_databases(paimon_names **out, paimon_catalog *catalog,
                                                       paimon_error *err);
/* On an object store, the empty file ".database" stands for a database that has no tables. */
PAIMON_API paimon_status paimon_catalog_create_database(paimon_catalog *catalog,
                                                        const char *database, uint32_t flags,
                                                        paimon_error *err);
/* Succeeds if the database exists. */
PAIMON_API paimon_status paimon_catalog_get_database(paimon_catalog *catalog, const char *database,
                                                     paimon_error *err);
/* Without PAIMON_CASCADE, fails with PAIMON_INVALID if the database is not empty. Unlike in Java,
 * any visible file in its folder makes it non-empty, and not only a table. */
PAIMON_API paimon_status paimon_catalog_drop_database(paimon_catalog *catalog, const char *database,
                                                      uint32_t flags, paimon_error *err);

PAIMON_API paimon_status paimon_catalog_list_tables(paimon_names **out, paimon_catalog *catalog,
                                                    const char *database, paimon_error *err);
/* Works like paimon_table_create. The database must exist. */
PAIMON_API paimon_status paimon_catalog_create_table(paimon_catalog *catalog, const char *database,
                                                     const char *table, const char *definition,
                                                     const paimon_option *options,
                                                     size_t option_count, uint32_t flags,
                                                     paimon_error *err);
/* Works like paimon_table_open. `table` may end in $branch_NAME, a system table's $name, or
 * both. */
PAIMON_API paimon_status paimon_catalog_get_table(paimon_table **out, paimon_catalog *catalog,
                                                  const char *database, const char *table,
                                                  const paimon_option *options, size_t option_count,
                                                  paimon_error *err);
/* Deletes the table with its data. In a warehouse, a directory counts as a table only if it has a
 * schema, and only that directory is deleted. Data files that the table stores elsewhere (external
 * paths) stay, unlike in Java, and so do the targets of symbolic links. */
PAIMON_API paimon_status paimon_catalog_drop_table(paimon_catalog *catalog, const char *database,
                                                   const char *table, uint32_t flags,
                                                   paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
